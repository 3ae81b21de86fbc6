#include "agent/death/testament.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/proc/memfd.h"
#include "agent/unwind/maps.h"
#include "common/base/alloc.h"
#include "common/procfs.h"

/* For a process that uses the descriptor for something else. */
#define SEARCH_PAUSE_NS INT64_C(5000000000)

_Static_assert(WORDS_REGISTERS == ARCH_SIGNAL_WORDS, "a signal's registers");

static int search(const struct life *life)
{
    int dir = procfs_open(life->pid);
    struct proc_stat stat;
    int fd = -1;

    if (dir < 0)
        return -1;
    if (procfs_stat(dir, 0, &stat) == 0 &&
        (!life->start_ticks || stat.start_ticks == life->start_ticks))
        fd = memfd_open(dir, WORDS_NAME, O_RDONLY);
    close(dir);
    return fd;
}

void testament_secure(struct life *life, int64_t now_ns)
{
    struct stat link;
    char path[48];

    if (life->words >= 0 || life->exited_ns || now_ns < life->search_due_ns)
        return;
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", life->pid, WORDS_DESCRIPTOR);
    if (lstat(path, &link) < 0)
        return;
    life->words = search(life);
    if (life->words < 0) {
        life->search_due_ns = now_ns + SEARCH_PAUSE_NS;
        return;
    }
    life->maps_mpi = true;
    /* A write would say it too, but the process could make that wait. */
    fcntl(life->words, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

/* The process may have a clock of its own. */
static int64_t within_life(const struct life *life, int64_t at_ns)
{
    return at_ns > life->born_ns && at_ns < life->exited_ns ? at_ns
                                                            : life->exited_ns;
}

static bool is_valid(const struct words_moment *moment)
{
    return moment->at_ns > 0 && moment->stack_bytes <= WORDS_STACK_BYTES &&
           (moment->kind == WORDS_SIGNAL
                ? life_is_fault(moment->signal)
                : (moment->kind == WORDS_EXIT || moment->kind == WORDS_ABORT) &&
                      moment->signal == 0);
}

static void take(const struct life *life, const struct words_moment *moment,
                 struct snapshot *kept)
{
    struct snapshot snapshot = {
        .at_ns = within_life(life, moment->at_ns),
        .tid = moment->tid,
        .signal = moment->signal,
        .code = moment->code,
        .sample = {.stack = moment->stack, .stack_bytes = moment->stack_bytes},
    };

    arch_registers_from_signal(moment->registers, &snapshot.sample.registers);
    life_keep(kept, &snapshot);
}

static void take_mappings(const struct words *words, struct life *life)
{
    size_t size = words->maps_bytes <= WORDS_MAPS_BYTES ? words->maps_bytes : 0;
    char *text = memcpy(xcalloc(size + 1, 1), words->maps, size);
    char *rest = text;

    while (rest) {
        Pb__CodeMapping mapping = PB__CODE_MAPPING__INIT;
        struct mapping row = {0};

        maps_parse_line(strsep(&rest, "\n"), &row);
        if (!row.path || !row.inode || row.range.start >= row.range.end)
            continue;
        mapping.start = row.range.start;
        mapping.end = row.range.end;
        mapping.offset = row.offset;
        mapping.device = row.device;
        mapping.inode = row.inode;
        mapping.path.data = (uint8_t *)row.path;
        mapping.path.len = strlen(row.path);
        life_map(life, &mapping);
    }
    free(text);
}

static bool died_of(const struct life *life, int signal)
{
    return life->status != LIFE_NO_STATUS && WIFSIGNALED(life->status) &&
           WTERMSIG(life->status) == signal;
}

/* The moment of the end, or NULL if the probe did not see it. */
static const struct words_moment *find_end(const struct words *words,
                                           const struct life *life)
{
    const struct words_moment *last = &words->last;
    const struct words_moment *fault = &words->handled;
    bool untold = life->status == LIFE_NO_STATUS;

    /* A process can be killed on its way out, or go on after MPI_Abort. */
    if (is_valid(last) && !(last->kind == WORDS_ABORT && words->finalized) &&
        (last->kind != WORDS_EXIT || untold || WIFEXITED(life->status)))
        return last;
    if (!is_valid(fault) || fault->kind != WORDS_SIGNAL)
        return NULL;
    if (words->undelivered)
        return untold || died_of(life, SIGSEGV) ? fault : NULL;
    return words->handled_count == 1 && died_of(life, fault->signal) ? fault
                                                                     : NULL;
}

static void take_end(const struct words_moment *end, struct life *life)
{
    take(life, end, &life->last);
    life->testified = true;
    life->aborted = end->kind == WORDS_ABORT;
    /* A launcher's kill may have overtaken the end that was under way. */
    if (end->signal)
        life->status = W_EXITCODE(0, end->signal);
    else if (life->aborted || life->status == LIFE_NO_STATUS)
        life->status = W_EXITCODE(end->code & 0xff, 0);
}

void testament_apply(const struct words *words, struct life *life)
{
    const struct words_moment *end;

    if (words->magic != WORDS_MAGIC || words->version != WORDS_VERSION)
        return;
    end = find_end(words, life);
    life->knows_finalized = true;
    life->finalized = words->finalized != 0;
    if (!life->told_ns && words->told_ns > 0 && words->told_signal > 0 &&
        words->told_signal < NSIG) {
        life->told_ns = within_life(life, words->told_ns);
        life->told_signal = words->told_signal;
    }
    /* The tracer also sees the probe send a signal again, and counts both. */
    if (end && is_valid(&words->handled) && words->handled.signal) {
        take(life, &words->handled, &life->handled);
        life->handled_count = words->handled_count;
    }
    if (!end)
        return;
    take_end(end, life);
    take_mappings(words, life);
}

void testament_read(struct life *life)
{
    struct words *words;

    /* A child has its parent's descriptors, and writes nothing. */
    if (life->words < 0 || life->offspring)
        return;
    words = xcalloc(1, sizeof(*words));
    if (pread(life->words, words, sizeof(*words), 0) == sizeof(*words))
        testament_apply(words, life);
    free(words);
}
