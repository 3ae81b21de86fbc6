#include "probe/last_words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe/last_words/next.h"
#include "probe/last_words/record.h"
#include "probe/last_words/relay.h"

/* The command of a PMI message lies within its first bytes. */
#define PMI_HEAD 16

typedef void (*exit_fn)(int);
typedef ssize_t (*write_fn)(int, const void *, size_t);

/* The socket to the launcher, or -1. */
static int pmi_socket = -1;

static void note_exit(int code, void *unused)
{
    (void)unused;
    record_end(WORDS_EXIT, code);
}

void last_words_start(void)
{
    int cause = errno;
    const char *pmi = getenv("PMI_FD");

    if (record_open()) {
        relay_start();
        on_exit(note_exit, NULL);
        if (pmi && *pmi)
            pmi_socket = (int)strtol(pmi, NULL, 10);
    }
    errno = cause;
}

void last_words_finalize(void)
{
    pmi_socket = -1;
    record_finalized();
}

void last_words_abort(int code)
{
    record_end(WORDS_ABORT, code);
}

DEFINE_NEXT(_exit, exit_fn)
DEFINE_NEXT(write, write_fn)

/* Open MPI ends this way after a fatal error, as do many handlers. */
INTERPOSED void _exit(int status)
{
    record_end(WORDS_EXIT, status);
    next__exit()(status);
    __builtin_unreachable();
}

INTERPOSED void _Exit(int status)
{
    _exit(status);
}

static void overhear(const char *message, size_t size)
{
    static const char command[] = "cmd=abort";
    static const char key[] = "exitcode=";
    const char *end = message + size;
    const char *digit;
    unsigned code = 0;

    if (!memmem(message, size < PMI_HEAD ? size : PMI_HEAD, command,
                strlen(command)))
        return;
    digit = memmem(message, size, key, strlen(key));
    if (!digit)
        code = EXIT_FAILURE;
    for (digit = digit ? digit + strlen(key) : end;
         digit < end && *digit >= '0' && *digit <= '9'; digit++)
        code = code * 10 + (unsigned)(*digit - '0');
    record_end(WORDS_ABORT, (int)code);
}

/* After a fatal error MPICH asks its launcher to abort, and is killed with the
 * rest. That message is all that it does in public. */
INTERPOSED ssize_t write(int fd, const void *buf, size_t n)
{
    if (fd >= 0 && fd == pmi_socket)
        overhear(buf, n);
    return next_write()(fd, buf, n);
}
