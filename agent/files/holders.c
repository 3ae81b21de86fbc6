#include "agent/files/holders.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

#include "agent/storage/probe.h"
#include "common/base/text.h"

#define DELETED " (deleted)"

enum {
    MAX_PROCESSES_PER_RANK = 4,
    MAX_DESCRIPTORS = 4096,
    MAX_FILES_PER_PROCESS = 64,
    LISTINGS_PER_LOOK = 4,
    /* A process is quiet once its counters have stood for this many looks. */
    QUIET_LOOKS = 3,
    QUIET_PER_LOOK = 8,
};

struct holder {
    pid_t pid;
    uint64_t start_ticks;
    uint32_t rank;
    int io_fd; /* it stays with the process, even if the pid is used again */
    struct proc_io io;
    bool present;     /* at this look */
    bool was_program; /* of its rank, at the last */
    bool busy;
    uint64_t busy_at;   /* the number of the last look at which it was */
    bool skipped;       /* at this look */
    bool unlisted;      /* it has been busy since it was last listed */
    uint64_t listed_at; /* the number of that look */
    struct arena *arena;
    struct holding *files;
    size_t file_count;
    UT_hash_handle hh;
};

struct holders {
    struct holder *table; /* by pid */
    uint64_t looks;
    uint64_t size_limit;
    struct proc_io moved;
    bool measured;
};

struct holders *holders_create(void)
{
    struct holders *holders = xcalloc(1, sizeof(*holders));

    holders->size_limit = UINT64_MAX;
    return holders;
}

static void free_holder(struct holder *holder)
{
    if (holder->io_fd >= 0)
        close(holder->io_fd);
    arena_destroy(holder->arena);
    free(holder);
}

void holders_destroy(struct holders *holders)
{
    struct holder *holder = holders->table;

    HASH_CLEAR(hh, holders->table);
    while (holder) {
        struct holder *next = holder->hh.next;

        free_holder(holder);
        holder = next;
    }
    free(holders);
}

static struct holder *get_holder(struct holders *holders,
                                 const struct member *member)
{
    struct holder *holder;
    struct subject process;

    HASH_FIND_INT(holders->table, &member->pid, holder);
    if (holder || subject_open(&process, member->pid, member->start_ticks) < 0)
        return holder;
    holder = xcalloc(1, sizeof(*holder));
    holder->pid = member->pid;
    holder->start_ticks = member->start_ticks;
    holder->rank = member->rank;
    holder->io_fd = openat(process.dir, "io", O_RDONLY | O_CLOEXEC);
    subject_close(&process);
    HASH_ADD_INT(holders->table, pid, holder);
    return holder;
}

/* Returns whether it has written. */
static bool read_counters(struct holder *holder)
{
    struct proc_io before = holder->io;
    char text[256];
    ssize_t size = pread(holder->io_fd, text, sizeof(text) - 1, 0);

    holder->present = size > 0;
    if (!holder->present)
        return false;
    text[size] = '\0';
    holder->io.read_bytes = procfs_field(text, "rchar:", 10);
    holder->io.written_bytes = procfs_field(text, "wchar:", 10);
    holder->busy = memcmp(&before, &holder->io, sizeof(before)) != 0;
    holder->unlisted |= holder->busy;
    return before.written_bytes != holder->io.written_bytes;
}

/* As read_counters(). A wrapper's counters gain those of a program that it
 * reaps, so only programs add to the totals. */
static bool measure(struct holders *holders, struct holder *holder,
                    bool is_program)
{
    struct proc_io before = holder->io;
    bool wrote = read_counters(holder);

    is_program &= holder->present;
    if (is_program && holder->was_program) {
        holders->moved.read_bytes += holder->io.read_bytes - before.read_bytes;
        holders->moved.written_bytes +=
            holder->io.written_bytes - before.written_bytes;
    }
    holders->measured |= is_program;
    holder->was_program = is_program;
    if (holder->busy)
        holder->busy_at = holders->looks;
    return wrote;
}

static void read_offset(int dir, struct holding *file,
                        const struct holder *holder)
{
    char name[32];
    char text[256] = "";

    snprintf(name, sizeof(name), "fdinfo/%d", file->descriptor);
    procfs_read(dir, 0, name, text, sizeof(text));
    file->writable = (procfs_field(text, "flags:", 8) & O_ACCMODE) != O_RDONLY;
    file->offset = procfs_field(text, "pos:", 10);
    for (size_t i = 0; i < holder->file_count; i++) {
        const struct holding *old = &holder->files[i];

        if (old->descriptor != file->descriptor ||
            !text_equal(old->path, file->path))
            continue;
        /* A loop that reads one file over and over gets no further. */
        file->advanced = file->offset > old->offset;
        if (!file->advanced)
            file->offset = old->offset;
    }
}

/* Returns whether the descriptor is open on a path. */
static bool read_target(int dir, int descriptor, char target[PATH_MAX])
{
    if (procfs_descriptor(dir, descriptor, target, PATH_MAX) < 0)
        *target = '\0';
    return *text_scrub(target) == '/';
}

static bool describe(struct holding *file, char *target,
                     const struct hints *hints, struct arena *arena)
{
    char *mark = strstr(target, DELETED);

    file->path = arena_strdup(arena, target);
    file->deleted = mark && text_equal(mark, DELETED);
    if (file->deleted)
        *mark = '\0';
    file->hint = hints_judge(hints, target);
    return !file->hint.ignored;
}

static void list_files(struct holder *holder, int dir,
                       const struct hints *hints)
{
    int descriptors[MAX_DESCRIPTORS];
    size_t count = procfs_list(dir, "fd", descriptors, MAX_DESCRIPTORS);
    char output[PATH_MAX], errors[PATH_MAX], target[PATH_MAX];
    struct arena *arena = arena_create();
    struct holding *files = NULL;
    size_t file_count = 0;

    read_target(dir, STDOUT_FILENO, output);
    read_target(dir, STDERR_FILENO, errors);
    for (size_t i = 0;
         i < count && i < MAX_DESCRIPTORS && file_count < MAX_FILES_PER_PROCESS;
         i++) {
        struct holding file = {.rank = holder->rank,
                               .pid = holder->pid,
                               .descriptor = descriptors[i]};

        if (!read_target(dir, file.descriptor, target) ||
            text_equal(target, output) || text_equal(target, errors) ||
            !describe(&file, target, hints, arena))
            continue;
        read_offset(dir, &file, holder);
        ARENA_APPEND(arena, files, file_count, file);
    }
    arena_destroy(holder->arena);
    if (file_count == 0)
        arena_destroy(arena);
    holder->arena = file_count > 0 ? arena : NULL;
    holder->files = files;
    holder->file_count = file_count;
}

static void list_holder(struct holders *holders, struct holder *holder,
                        const struct hints *hints)
{
    struct subject process;
    uint64_t limit;

    holder->unlisted = false;
    holder->listed_at = holders->looks;
    if (subject_open(&process, holder->pid, holder->start_ticks) < 0) {
        holder->file_count = 0;
        return;
    }
    limit = probe_size_limit(process.dir);
    if (limit < holders->size_limit)
        holders->size_limit = limit;
    list_files(holder, process.dir, hints);
    subject_close(&process);
}

/* Whether a checkpoint that it was writing is no longer open. */
static bool has_let_go(const struct holder *holder)
{
    for (size_t i = 0; i < holder->file_count; i++) {
        const struct holding *file = &holder->files[i];
        char link[64], target[PATH_MAX] = "";

        if (!file->writable || !(file->hint.temporary || file->hint.checkpoint))
            continue;
        snprintf(link, sizeof(link), "/proc/%d/fd/%d", file->pid,
                 file->descriptor);
        if (readlink(link, target, sizeof(target) - 1) < 0 ||
            !text_equal(text_scrub(target), file->path))
            return true;
    }
    return false;
}

/* The busy one that has gone longest without, or NULL. */
static struct holder *most_due(const struct holders *holders)
{
    struct holder *due = NULL;

    for (struct holder *each = holders->table; each; each = each->hh.next) {
        if (each->unlisted && (!due || each->listed_at < due->listed_at))
            due = each;
    }
    return due;
}

static bool is_quiet(const struct holders *holders, const struct holder *holder)
{
    return holder->was_program && holder->file_count == 0 &&
           holders->looks > holder->busy_at + QUIET_LOOKS;
}

/* Ranks tend to begin their I/O together. Returns whether any has written. */
static bool measure_skipped(struct holders *holders)
{
    bool wrote = false;

    for (struct holder *each = holders->table; each; each = each->hh.next)
        wrote |= each->skipped && measure(holders, each, true);
    return wrote;
}

/* Returns whether any has written or gone. */
static bool take_roll(struct holders *holders, const struct roster *roster,
                      bool in_turn)
{
    size_t lap = in_turn && roster->count > ROSTER_FEW_RANKS
                     ? (roster->count - 1) / QUIET_PER_LOOK + 1
                     : 1;
    struct holder *holder, *next;
    bool woke = false;
    bool wrote = false;

    holders->measured = false;
    for (holder = holders->table; holder; holder = holder->hh.next)
        holder->present = holder->skipped = false;
    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];

        for (size_t j = 0; j < rank->member_count; j++) {
            bool is_program = rank->members[j].pid == rank->process.pid;
            bool quiet;

            if ((j >= MAX_PROCESSES_PER_RANK && !is_program) ||
                !(holder = get_holder(holders, &rank->members[j])))
                continue;
            quiet = is_program && is_quiet(holders, holder);
            holder->skipped = quiet && (i + holders->looks) % lap != 0;
            holder->present = holder->skipped;
            wrote |= !holder->skipped && measure(holders, holder, is_program);
            woke |= quiet && holder->busy;
        }
    }
    wrote |= woke && measure_skipped(holders);
    HASH_ITER (hh, holders->table, holder, next) {
        if (holder->present)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash */
        HASH_DEL(holders->table, holder);
        free_holder(holder);
        wrote = true;
    }
    return wrote;
}

struct holdings holders_look(struct holders *holders,
                             const struct roster *roster,
                             const struct hints *hints,
                             enum holders_effort effort, struct arena *arena)
{
    struct holdings all = {
        .wrote = take_roll(holders, roster, effort == HOLDERS_FEW)};
    struct holder *holder;

    /* What the first look sees is still news at the second. */
    all.wrote |= holders->looks++ == 1;
    for (holder = holders->table; holder; holder = holder->hh.next) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash */
        bool busy = holder->unlisted;

        if (effort == HOLDERS_ALL || (effort == HOLDERS_BUSY && busy) ||
            has_let_go(holder))
            list_holder(holders, holder, hints);
    }
    for (int i = 0; i < LISTINGS_PER_LOOK && (holder = most_due(holders)); i++)
        list_holder(holders, holder, hints);
    for (holder = holders->table; holder; holder = holder->hh.next) {
        for (size_t i = 0; i < holder->file_count; i++) {
            holder->files[i].busy = holder->busy;
            ARENA_APPEND(arena, all.list, all.count, holder->files[i]);
            holder->files[i].advanced = false;
        }
    }
    all.size_limit = holders->size_limit;
    all.moved = holders->moved;
    all.measured = holders->measured;
    return all;
}
