/* livelock.h - calls go on returning, but the steps that the application
 * reports stand still. docs/steps.md has the rules. */
#ifndef DAEMON_LIVELOCK_H
#define DAEMON_LIVELOCK_H

#include "daemon/concern/concern.h"

extern const struct concern livelock_concern;

#endif
