#include "probe/last_words/capture.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probe/last_words/registers.h"

#define LEAST_PAGE 4096

/* The kernel refuses what is unmapped, guarded or a device's. */
static bool copy(pid_t tid, uint64_t from, void *to, size_t size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it comes from a register
    struct iovec source = {(void *)from, size};
    struct iovec target = {to, size};

    return syscall(SYS_process_vm_readv, tid, &target, 1L, &source, 1L, 0L) ==
           (long)size;
}

void capture_thread(const ucontext_t *context, struct words_moment *moment)
{
    uint64_t sp = registers_save(context, moment->registers);
    bool on_stack = false;
    size_t done = 0;

    while (done < WORDS_STACK_BYTES) {
        size_t size = LEAST_PAGE - (sp + done) % LEAST_PAGE;

        if (size > WORDS_STACK_BYTES - done)
            size = WORDS_STACK_BYTES - done;
        if (copy(moment->tid, sp + done, moment->stack + done, size))
            on_stack = true;
        else if (on_stack)
            break;
        else /* An overflow leaves the pointer below the stack. */
            memset(moment->stack + done, 0, size);
        done += size;
    }
    moment->stack_bytes = (uint32_t)done;
}

/* line starts as "7f00-7f80 r-xp" does. */
static bool is_code(const char *line, size_t length)
{
    const char *space = memchr(line, ' ', length);

    return space && space + 3 < line + length && space[3] == 'x' &&
           memchr(line, '/', length);
}

int capture_maps(struct words *words)
{
    static char text[LEAST_PAGE]; /* a handler's stack may be tiny */
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps",
                      O_RDONLY | O_CLOEXEC);
    size_t kept = 0;
    size_t end = 0;
    long count;

    if (fd < 0)
        return -1;
    while ((count = syscall(SYS_read, fd, text, sizeof(text))) > 0) {
        for (long i = 0; i < count && end < WORDS_MAPS_BYTES; i++) {
            words->maps[end++] = text[i];
            if (text[i] != '\n')
                continue;
            if (is_code(words->maps + kept, end - kept))
                kept = end;
            end = kept;
        }
    }
    words->maps_bytes = (uint32_t)kept;
    syscall(SYS_close, fd);
    return 0;
}
