/* knot.h - some ranks are deadlocked while the rest go on. docs/wait-for.md has
 * the rules. */
#ifndef DAEMON_KNOT_H
#define DAEMON_KNOT_H

#include "daemon/concern/concern.h"

extern const struct concern knot_concern;

#endif
