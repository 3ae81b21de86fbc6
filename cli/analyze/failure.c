#include "cli/analyze/failure.h"

#include <signal.h>
#include <string.h>

#include "common/base/alloc.h"

bool failure_is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGFPE || signal == SIGBUS ||
           signal == SIGILL || signal == SIGABRT || signal == SIGXFSZ;
}

static bool follows(const char *exception)
{
    static const char *const words[] = {
        "KeyboardInterrupt", "SignalException",       "closed by peer",
        "reset by peer",     "broken pipe",           "timed out",
        "timeout",           "remote process exited",
    };

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasestr(exception, words[i]))
            return true;
    }
    return false;
}

enum failure failure_of(int signal, const char *exception)
{
    if (failure_is_fault(signal))
        return signal == SIGABRT ? FAILURE_ABORT : FAILURE_FAULT;
    if (exception)
        return follows(exception) ? FAILURE_FOLLOWS : FAILURE_EXCEPTION;
    /* SIGINT and SIGSTOP are how a debugger gets control. */
    return signal == SIGTERM || signal == SIGKILL || signal == SIGXCPU ||
                   signal == SIGHUP
               ? FAILURE_FOLLOWS
               : FAILURE_NONE;
}
