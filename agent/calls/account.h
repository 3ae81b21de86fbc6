/* account.h - the sense that puts what the ranks' boards show into reports. */
#ifndef AGENT_ACCOUNT_H
#define AGENT_ACCOUNT_H

#include "agent/watch/sense.h"

extern const struct sense account_sense;

#endif
