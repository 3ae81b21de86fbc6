#include "cli/run/preload.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/paths.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/scheduler.h"
#include "probe/last_words/layout.h"

#define SEPARATORS " :"
/* What the loader, or the shell at the far end of ssh, would interpret. */
#define SPECIAL SEPARATORS "\t\n!\"#$&'()*;<>?[\\]^`{|}~"
/* Or a program built with ASan would refuse to start behind the probe. */
#define ASAN_ANY_ORDER "verify_asan_link_order=0"

bool preload_parse(const char *text, enum preload_mode *mode)
{
    static const char *const names[] = {
        [PRELOAD_AUTO] = "auto", [PRELOAD_ON] = "on", [PRELOAD_OFF] = "off"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *mode = (enum preload_mode)i;
            return true;
        }
    }
    return false;
}

static bool is_sanitizer(const char *name)
{
    static const char *const runtimes[] = {"libasan.", "libhwasan.", "liblsan.",
                                           "libtsan.", "libclang_rt."};

    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (text_starts_with(name, runtimes[i]))
            return true;
    return false;
}

static const char *join(struct arena *arena, const char *first,
                        const char *second)
{
    return arena_printf(arena, "%s%s%s", first, *first && *second ? ":" : "",
                        second);
}

char *preload_list(const char *list, const char *probe)
{
    struct arena *arena = arena_create();
    char *rest = arena_strdup(arena, list ? list : "");
    const char *before = "", *after = "";
    char *entry, *result;

    while ((entry = strsep(&rest, SEPARATORS))) {
        if (!*after && is_sanitizer(text_basename(entry)))
            before = join(arena, before, entry);
        else if (!text_equal(text_basename(entry), PRELOAD_LIBRARY))
            after = join(arena, after, entry);
    }
    result = xstrdup(join(arena, join(arena, before, probe), after));
    arena_destroy(arena);
    return result;
}

bool preload_is_needed(void)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof(attributes),
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1,
                          PERF_FLAG_FD_CLOEXEC);

    if (fd >= 0)
        close(fd);
    return fd < 0;
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* LD_PRELOAD has no quoting, so such a path needs another name. It lies under
 * the home directory because other nodes see that too. */
static const char *alias(struct arena *arena, const char *probe,
                         struct error *err)
{
    char *name = arena_printf(arena, "probes/%016" PRIx64 "/" PRELOAD_LIBRARY,
                              hash_text(HASH_START, probe));
    char *link = arena_take(arena, paths_state(name, err));

    if (!link)
        return NULL;
    if (strpbrk(link, SPECIAL)) {
        error_set(err,
                  "LD_PRELOAD cannot name %s; set XDG_STATE_HOME to a path "
                  "without spaces or punctuation, for a link to it",
                  probe);
        return NULL;
    }
    make_parents(link);
    if (symlink(probe, link) == 0 || errno == EEXIST)
        return link;
    error_set(err, "cannot link %s to the probe: %s", link, strerror(errno));
    return NULL;
}

/* Over ssh, Open MPI forwards only the variables that it is asked to, and
 * refuses to start if it is asked both by -x and by a setting. So the probe
 * goes to its daemons, whose ranks inherit it. A scheduler's launcher hands
 * them the whole environment anyway. */
static void cross_ssh(struct exports *exports, const char *probe)
{
    static const char *const daemons[][2] = {
        {"OMPI_MCA_orte_launch_agent", "orted"},
        {"PRTE_MCA_prte_launch_agent", "prted"},
    };
    struct scheduler_job job;

    if (scheduler_find_job(&scheduler_own_variables, &job) ||
        getenv(daemons[0][0]) || getenv(daemons[1][0]))
        return;
    for (size_t i = 0; i < COUNT_OF(daemons); i++)
        exports_add(exports, daemons[i][0],
                    arena_printf(exports->arena,
                                 "env LD_PRELOAD=%s ASAN_OPTIONS=%s %s", probe,
                                 ASAN_ANY_ORDER, daemons[i][1]));
}

int preload_export(enum preload_mode mode, struct exports *exports,
                   struct error *err)
{
    struct arena *arena = exports->arena;
    const char *asan = getenv("ASAN_OPTIONS");
    const char *probe;

    /* For Slurm's TaskProlog, which is to agree with us. */
    if (mode == PRELOAD_OFF)
        exports_add(exports, "JOBPULSE_PROBE", "off");
    if (mode == PRELOAD_OFF || (mode == PRELOAD_AUTO && !preload_is_needed()))
        return 0;
    probe = arena_take(arena, paths_library(PRELOAD_LIBRARY, err));
    if (probe && strpbrk(probe, SPECIAL))
        probe = alias(arena, probe, err);
    if (!probe)
        return -1;
    exports_add(exports, "LD_PRELOAD",
                arena_take(arena, preload_list(getenv("LD_PRELOAD"), probe)));
    exports_add(exports, WORDS_WATCHED, "1");
    if (!asan || !strstr(asan, ASAN_ANY_ORDER))
        exports_add(exports, "ASAN_OPTIONS",
                    join(arena, ASAN_ANY_ORDER, asan ? asan : ""));
    if (getenv("JOBPULSE_PROBE"))
        exports_add(exports, "JOBPULSE_PROBE", "on");
    cross_ssh(exports, probe);
    return 0;
}
