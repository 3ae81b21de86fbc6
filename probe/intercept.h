/* intercept.h - decides whether a call is recorded, and passes it on. */
#ifndef PROBE_INTERCEPT_H
#define PROBE_INTERCEPT_H

#include "probe/calls.h"

/* Takes an invocation that lacks only next. Returns what MPI returned, or an
 * error if no library has the function. */
int intercept(struct invocation *in);

#endif
