/* straggler.h - the concern that the same few ranks hold up the rest. */
#ifndef DAEMON_STRAGGLER_H
#define DAEMON_STRAGGLER_H

#include "daemon/concern/concern.h"

extern const struct concern straggler_concern;

#endif
