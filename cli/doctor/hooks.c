/* hooks.c - whether Slurm runs our prolog and epilog. It reads slurm.conf,
 * since scontrol would wait for a controller that is down. */
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/visit.h"
#include "common/base/text.h"
#include "common/exposure.h"

#define SPACE " \t\r\n"
#define RECONFIGURE " in slurm.conf on all hosts, then 'scontrol reconfigure'."

enum {
    MAX_FILE_BYTES = 4 << 20,
    MAX_FILES = 256,
};

struct hook {
    const char *key;
    const char *word;
    const char **patterns; /* what slurm.conf gives for key */
    size_t pattern_count;
};

struct search {
    struct arena *arena;
    const char *conf;
    struct hook hooks[2];
    const char **files; /* slurm.conf and what it includes */
    size_t file_count;
};

/* The start of a file, or NULL with errno set. */
static char *read_text(struct arena *arena, const char *path)
{
    FILE *file;
    char *text;

    chart_await(CHECK_HOOKS, path);
    file = fopen(path, "re");
    if (!file)
        return NULL;
    text = xcalloc(MAX_FILE_BYTES + 1, 1);
    text[fread(text, 1, MAX_FILE_BYTES, file)] = '\0';
    fclose(file);
    return arena_take(arena, text);
}

/* Takes the next line off *rest, without its comment. */
static char *next_line(char **rest)
{
    char *line = strsep(rest, "\n");

    if (line)
        line[strcspn(line, "#")] = '\0';
    return line;
}

static void read_line(struct search *search, char *line)
{
    struct arena *arena = search->arena;
    const char *key = strtok_r(line, SPACE "=", &line);
    const char *value = key ? strtok_r(NULL, SPACE "=\"", &line) : NULL;

    if (value && strcasecmp(key, "include") == 0) {
        if (*value != '/')
            value =
                arena_printf(arena, "%s/%s",
                             dirname(arena_strdup(arena, search->conf)), value);
        ARENA_APPEND(arena, search->files, search->file_count, value);
    }
    for (size_t i = 0; value && i < COUNT_OF(search->hooks); i++) {
        struct hook *hook = &search->hooks[i];

        if (strcasecmp(key, hook->key) == 0)
            ARENA_APPEND(arena, hook->patterns, hook->pattern_count, value);
    }
}

static void read_conf(struct search *search)
{
    ARENA_APPEND(search->arena, search->files, search->file_count,
                 search->conf);
    for (size_t i = 0; i < search->file_count && i < MAX_FILES; i++) {
        glob_t found = {0};

        glob(search->files[i], GLOB_NOCHECK, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            char *rest = read_text(search->arena, found.gl_pathv[j]);

            for (char *line; (line = next_line(&rest));)
                read_line(search, line);
        }
        globfree(&found);
    }
}

static const char *find_conf(void)
{
    static const char *const usual[] = {
        "/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
        "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *chosen = getenv("SLURM_CONF");

    if (chosen && *chosen)
        return chosen;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        chart_await(CHECK_HOOKS, usual[i]);
        if (access(usual[i], F_OK) == 0)
            return usual[i];
    }
    return NULL;
}

/* Returns false, with a finding, if it is unfit for root to run. */
static bool check_script(struct arena *arena, const char *path)
{
    const char *real = arena_take(arena, realpath(path, NULL));
    const char *exposed = real ? exposure_find(real, 0, arena) : NULL;
    struct stat status;

    if (stat(path, &status) < 0)
        chart_fail(CHECK_HOOKS, "Install it, or correct its path" RECONFIGURE,
                   "%s: %s; Slurm drains a node for that", path,
                   strerror(errno));
    else if (!(status.st_mode & S_IXUSR))
        chart_fail(CHECK_HOOKS, arena_printf(arena, "chmod 755 %s", path),
                   "%s is not executable; Slurm drains a node for that", path);
    else if (exposed)
        chart_fail(CHECK_HOOKS,
                   arena_printf(arena, "chown root %s && chmod go-w %s",
                                exposed, exposed),
                   "root runs %s, but others can change %s", path,
                   text_equal(path, exposed) ? "it" : exposed);
    else
        return true;
    return false;
}

enum presence {
    ABSENT,
    UNREADABLE,
    PRESENT,
    REPORTED, /* as faulty */
};

/* Whether the script at path is ours, or calls ours. */
static enum presence look_into(struct arena *arena, const struct hook *hook,
                               const char *path)
{
    const char *name = arena_printf(arena, "slurm-%s", hook->word);
    const char *call = arena_printf(arena, "jobpulse hook %s", hook->word);
    char *rest = read_text(arena, path);

    if (!rest && errno == EACCES)
        return UNREADABLE;
    if (!rest &&
        (strstr(path, "jobpulse") || text_equal(text_basename(path), name)))
        return check_script(arena, path) ? UNREADABLE : REPORTED;
    for (char *line; (line = next_line(&rest));) {
        if (strstr(line, call))
            return check_script(arena, path) ? PRESENT : REPORTED;
        for (const char *word;
             (word = strtok_r(line, SPACE "\"';&|()", &line));) {
            if (!text_equal(text_basename(word), name))
                continue;
            return check_script(arena, path) &&
                           (*word != '/' || check_script(arena, word))
                       ? PRESENT
                       : REPORTED;
        }
    }
    return ABSENT;
}

static enum presence find_hook(struct arena *arena, const struct hook *hook)
{
    enum presence best = ABSENT;

    for (size_t i = 0; i < hook->pattern_count && best != REPORTED; i++) {
        glob_t found = {0};

        chart_await(CHECK_HOOKS, hook->patterns[i]);
        glob(hook->patterns[i], GLOB_NOCHECK, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc && best != REPORTED; j++) {
            enum presence each = look_into(arena, hook, found.gl_pathv[j]);

            best = each > best ? each : best;
        }
        globfree(&found);
    }
    return best;
}

static const char *advise(struct arena *arena, const struct hook *hook)
{
    char *program = arena_take(arena, realpath("/proc/self/exe", NULL));
    const char *script =
        arena_printf(arena, "%s/libexec/jobpulse/slurm-%s",
                     program ? dirname(dirname(program)) : "/usr", hook->word);

    if (hook->pattern_count > 0)
        return arena_printf(arena, "call %s from %s", script,
                            hook->patterns[0]);
    return arena_printf(arena, "set %s=%s", hook->key, script);
}

static void judge(const struct search *search)
{
    struct arena *arena = search->arena;
    const char *missing = NULL, *mend = NULL;
    bool unreadable = false;

    for (size_t i = 0; i < COUNT_OF(search->hooks); i++) {
        const struct hook *hook = &search->hooks[i];
        enum presence presence = find_hook(arena, hook);

        if (presence == REPORTED)
            return;
        unreadable |= presence == UNREADABLE;
        if (presence != ABSENT)
            continue;
        missing = missing ? "prolog or epilog" : hook->word;
        mend = arena_printf(arena, "%s %s",
                            mend ? arena_printf(arena, "%s and", mend)
                                 : "On all hosts,",
                            advise(arena, hook));
    }
    if (missing)
        chart_warn(
            CHECK_HOOKS,
            arena_printf(arena, "%s; then 'scontrol reconfigure'.", mend),
            "%s runs no %s of jobpulse's, so less is known of jobs' ends",
            search->conf, missing);
    else if (unreadable)
        chart_skip(CHECK_HOOKS, "only root can read Slurm's prolog or epilog");
    else
        chart_ok(CHECK_HOOKS, "%s runs our prolog and epilog", search->conf);
}

void hooks_examine(void *owner)
{
    const struct visit *visit = owner;
    struct search search = {.arena = visit->arena,
                            .conf = find_conf(),
                            .hooks = {{.key = "Prolog", .word = "prolog"},
                                      {.key = "Epilog", .word = "epilog"}}};

    if (!search.conf) {
        chart_skip(CHECK_HOOKS,
                   "there is no slurm.conf; SLURM_CONF can name one");
    } else if (!read_text(search.arena, search.conf)) {
        chart_skip(CHECK_HOOKS, "%s: %s", search.conf, strerror(errno));
    } else {
        read_conf(&search);
        judge(&search);
    }
}
