/* failure.h - whether a trace shows a failure, and how surely its own. */
#ifndef CLI_ANALYZE_FAILURE_H
#define CLI_ANALYZE_FAILURE_H

#include <stdbool.h>

/* Of several, the highest explains the others. */
enum failure {
    FAILURE_NONE,
    FAILURE_FOLLOWS, /* it was killed, lost a peer or gave up waiting */
    FAILURE_ABORT,
    FAILURE_EXCEPTION,
    FAILURE_FAULT,
};

/* signal may be 0, and exception NULL. */
enum failure failure_of(int signal, const char *exception);

/* Whether a process brings the signal on itself. SIGTRAP is not one: in a paste
 * it is the debugger's. */
bool failure_is_fault(int signal);

#endif
