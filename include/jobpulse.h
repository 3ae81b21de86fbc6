/* jobpulse.h - lets an application tell jobpulse its steps and long phases.
 *
 * For C99 and C++, with nothing to link. The calls cannot fail, leave errno
 * alone, and suit any thread. They write to one page of the process's memory,
 * which jobpulse reads if it is there. docs/steps.md is the manual. */
#ifndef JOBPULSE_H
#define JOBPULSE_H

#include <stdint.h>

/* The application has reached this step. Any other number than the last one is
 * progress. */
static inline void jobpulse_step(int64_t step);

/* No more steps are to be expected, until jobpulse_step() is called again. */
static inline void jobpulse_steps_done(void);

/* Asks for the job to be left alone until jobpulse_phase_end(), but for no
 * longer than expected_seconds; 0 sets no limit. Copies up to 63 bytes of name.
 * Phases nest. */
static inline void jobpulse_phase_begin(const char *name,
                                        double expected_seconds);

/* Ends the calling thread's latest phase, or else the process's. */
static inline void jobpulse_phase_end(void);

/* The rest is private. The page is shared with jobpulse.f90, jobpulse.py and
 * the agent, of any release: its layout never changes within a version. */

#define JOBPULSE_PAGE_NAME_ "jobpulse-steps"

enum {
    JOBPULSE_MAGIC_ = 0x4a505354,
    JOBPULSE_VERSION_ = 1,
    JOBPULSE_PHASES_ = 16,
    JOBPULSE_NAME_BYTES_ = 64
};

struct jobpulse_phase_ {
    int64_t serial; /* 0 in a free slot; written last */
    int64_t thread;
    double seconds;
    char name[JOBPULSE_NAME_BYTES_];
};

struct jobpulse_page_ {
    int32_t magic;
    int32_t version;
    int64_t owner;   /* a pid, which tells a child that the page is inherited */
    int64_t changes; /* of step; 0 before the first */
    int64_t step;
    int64_t done;
    int64_t serial; /* of the latest phase */
    int64_t excess; /* open phases that found no slot */
    struct jobpulse_phase_ phases[JOBPULSE_PHASES_];
};

#if defined(__linux__) && defined(__GNUC__) && defined(__LP64__) &&            \
    (defined(__x86_64__) || defined(__aarch64__))

#include <errno.h>
#include <sys/syscall.h>

#ifdef __cplusplus
#define JOBPULSE_AS_(type, value) reinterpret_cast<type>(value)
extern "C" {
#else
#define JOBPULSE_AS_(type, value) ((type)(value))
#endif
/* Strict -std= modes hide most of libc, and its headers would bring names that
 * the application may use. So these are all that is called. */
extern long jobpulse_syscall_(long number, ...) __asm__("syscall");
extern long jobpulse_thread_(void) __asm__("pthread_self");
#ifdef __cplusplus
}
#endif

#define JOBPULSE_GET_(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define JOBPULSE_SET_(place, to)                                               \
    __atomic_store_n(&(place), to, __ATOMIC_RELEASE)

/* A lock that all copies of this code in a process share, in any language. It
 * is given up on after 0.1 s, so nothing can deadlock on it. Returns the
 * directory of descriptors, or -1. */
static inline long jobpulse_lock_(void)
{
    const long at_cwd = -100, close_on_exec = 02000000, exclusive_at_once = 6;
    const long nap[2] = {0, 100000};
    long dir =
        jobpulse_syscall_(SYS_openat, at_cwd, "/proc/self/fd", close_on_exec);
    int tries = 1000;

    while (dir >= 0 &&
           jobpulse_syscall_(SYS_flock, dir, exclusive_at_once) < 0 &&
           errno == EAGAIN && tries-- > 0)
        jobpulse_syscall_(SYS_nanosleep, nap, 0L);
    return dir;
}

/* Closing is not enough, as a child may have inherited the descriptor. */
static inline void jobpulse_unlock_(long dir)
{
    const long unlock = 8;

    if (dir >= 0) {
        jobpulse_syscall_(SYS_flock, dir, unlock);
        jobpulse_syscall_(SYS_close, dir);
    }
}

/* The descriptor that entry names if it is this process's page, or else -1.
 * Closes a page that was inherited. */
static inline long jobpulse_check_(long dir, const char *entry)
{
    static const char wanted[] = "/memfd:" JOBPULSE_PAGE_NAME_ " (deleted)";
    const long length = sizeof(wanted) - 1;
    char link[sizeof(wanted)];
    int64_t owner = 0;
    long fd = 0;

    if (jobpulse_syscall_(SYS_readlinkat, dir, entry, link, sizeof(link)) !=
            length ||
        __builtin_memcmp(link, wanted, sizeof(wanted) - 1) != 0)
        return -1;
    while (*entry)
        fd = 10 * fd + (*entry++ - '0');
    jobpulse_syscall_(SYS_pread64, fd, &owner, sizeof(owner), 8L);
    if (owner == jobpulse_syscall_(SYS_getpid))
        return fd;
    if (owner != 0)
        jobpulse_syscall_(SYS_close, fd);
    return -1;
}

/* Another source file, library or language may have made the page already. */
static inline long jobpulse_find_(long dir)
{
    const long length_at = 16, name_at = 19; /* in a linux_dirent64 */
    char entries[1024];
    long size, at, fd = -1;
    uint16_t length;

    while (fd < 0 && (size = jobpulse_syscall_(SYS_getdents64, dir, entries,
                                               sizeof(entries))) > 0) {
        for (at = 0; fd < 0 && at < size; at += length) {
            __builtin_memcpy(&length, entries + at + length_at, sizeof(length));
            fd = jobpulse_check_(dir, entries + at + name_at);
        }
    }
    return fd;
}

/* What a program prints to a stream that is closed must not land on the page.
 */
static inline long jobpulse_lift_(long fd)
{
    const long duplicate_close_on_exec = 1030, past_streams = 3;
    long high;

    if (fd < 0 || fd >= past_streams)
        return fd;
    high =
        jobpulse_syscall_(SYS_fcntl, fd, duplicate_close_on_exec, past_streams);
    jobpulse_syscall_(SYS_close, fd);
    return high;
}

static inline long jobpulse_create_(void)
{
    const long file_size_limit = 1, close_on_exec = 1;
    uint64_t limits[2] = {0, 0};
    struct jobpulse_page_ page;
    const long size = sizeof(page);
    long fd;

    /* To write past the limit would raise SIGXFSZ. */
    jobpulse_syscall_(SYS_prlimit64, 0L, file_size_limit, 0L, limits);
    if (limits[0] < sizeof(page))
        return -1;
    __builtin_memset(&page, 0, sizeof(page));
    page.magic = JOBPULSE_MAGIC_;
    page.version = JOBPULSE_VERSION_;
    page.owner = jobpulse_syscall_(SYS_getpid);
    fd = jobpulse_lift_(jobpulse_syscall_(SYS_memfd_create, JOBPULSE_PAGE_NAME_,
                                          close_on_exec));
    if (fd < 0 || jobpulse_syscall_(SYS_pwrite64, fd, &page, size, 0L) == size)
        return fd;
    jobpulse_syscall_(SYS_close, fd);
    return -1;
}

/* Returns the page's address, or -1. *anchor is where that is kept: in memory
 * that a fork wipes, so that a child starts afresh. It is -1 after a failure.
 */
static inline long jobpulse_attach_(long *anchor)
{
    const long read_write = 3, shared = 1, anonymous = 0x22, wipe_on_fork = 18;
    const int saved = errno;
    long dir = jobpulse_lock_();
    long kept = JOBPULSE_GET_(*anchor);
    long page = -1;
    long fd = -1;

    if (kept == 0) {
        kept = jobpulse_syscall_(SYS_mmap, 0L, sizeof(page), read_write,
                                 anonymous, -1L, 0L);
        if (jobpulse_syscall_(SYS_madvise, kept, sizeof(page), wipe_on_fork))
            kept = -1;
    }
    if (kept != -1 && dir >= 0 && (fd = jobpulse_find_(dir)) < 0)
        fd = jobpulse_create_();
    if (fd >= 0)
        page = jobpulse_syscall_(SYS_mmap, 0L, sizeof(struct jobpulse_page_),
                                 read_write, shared, fd, 0L);
    if (kept != -1)
        JOBPULSE_SET_(*JOBPULSE_AS_(long *, kept), page);
    JOBPULSE_SET_(*anchor, kept);
    jobpulse_unlock_(dir);
    errno = saved;
    return page;
}

/* Returns whether there is a page, and sets *page if so. */
static inline int jobpulse_open_(struct jobpulse_page_ **page)
{
    static long anchor;
    long address = JOBPULSE_GET_(anchor);

    if (address > 0)
        address = JOBPULSE_GET_(*JOBPULSE_AS_(long *, address));
    if (address == 0)
        address = jobpulse_attach_(&anchor);
    *page = JOBPULSE_AS_(struct jobpulse_page_ *, address);
    return address != -1;
}

static inline void jobpulse_step(int64_t step)
{
    struct jobpulse_page_ *page;
    int64_t changes;

    if (!jobpulse_open_(&page))
        return;
    /* Threads may lose each other's counts. It only matters that it moves. */
    changes = JOBPULSE_GET_(page->changes);
    if (changes != 0 && JOBPULSE_GET_(page->step) == step &&
        !JOBPULSE_GET_(page->done))
        return;
    JOBPULSE_SET_(page->step, step);
    JOBPULSE_SET_(page->changes, changes + 1);
    JOBPULSE_SET_(page->done, 0);
}

static inline void jobpulse_steps_done(void)
{
    struct jobpulse_page_ *page;

    if (jobpulse_open_(&page))
        JOBPULSE_SET_(page->done, 1);
}

static inline void jobpulse_phase_begin(const char *name,
                                        double expected_seconds)
{
    const int saved = errno;
    struct jobpulse_page_ *page;
    int slot = 0, i;
    long dir;

    if (!jobpulse_open_(&page))
        return;
    dir = jobpulse_lock_();
    while (slot < JOBPULSE_PHASES_ && JOBPULSE_GET_(page->phases[slot].serial))
        slot++;
    if (slot == JOBPULSE_PHASES_) {
        __atomic_add_fetch(&page->excess, 1, __ATOMIC_RELAXED);
    } else {
        struct jobpulse_phase_ *phase = &page->phases[slot];

        for (i = 0; name && i < JOBPULSE_NAME_BYTES_ - 1 && name[i]; i++)
            phase->name[i] = name[i];
        phase->name[i] = '\0';
        phase->seconds = expected_seconds;
        JOBPULSE_SET_(phase->thread, jobpulse_thread_());
        JOBPULSE_SET_(phase->serial,
                      __atomic_add_fetch(&page->serial, 1, __ATOMIC_RELAXED));
    }
    jobpulse_unlock_(dir);
    errno = saved;
}

static inline void jobpulse_phase_end(void)
{
    const int64_t own = INT64_MAX / 2; /* outranks any serial */
    const int saved = errno;
    struct jobpulse_page_ *page;
    int64_t best = 0;
    int slot = 0, i;
    long dir, thread;

    if (!jobpulse_open_(&page))
        return;
    dir = jobpulse_lock_();
    thread = jobpulse_thread_();
    for (i = 0; i < JOBPULSE_PHASES_; i++) {
        int64_t claim = JOBPULSE_GET_(page->phases[i].serial);

        if (claim != 0 && JOBPULSE_GET_(page->phases[i].thread) == thread)
            claim += own;
        if (claim > best) {
            best = claim;
            slot = i;
        }
    }
    if (JOBPULSE_GET_(page->excess) > 0)
        __atomic_sub_fetch(&page->excess, 1, __ATOMIC_RELAXED);
    else
        JOBPULSE_SET_(page->phases[slot].serial, 0);
    jobpulse_unlock_(dir);
    errno = saved;
}

#else /* jobpulse does not run here */

static inline void jobpulse_step(int64_t step)
{
    (void)step;
}

static inline void jobpulse_steps_done(void)
{
}

static inline void jobpulse_phase_begin(const char *name,
                                        double expected_seconds)
{
    (void)name;
    (void)expected_seconds;
}

static inline void jobpulse_phase_end(void)
{
}

#endif
#endif
