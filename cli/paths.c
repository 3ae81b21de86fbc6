#include "cli/paths.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"

/* As the XDG Base Directory Specification has it, a relative path in the
 * variable counts as none. */
static char *user_path(const char *variable, const char *below_home,
                       const char *name)
{
    const char *base = getenv(variable);
    const char *home = getenv("HOME");

    if (base && *base == '/')
        return xasprintf("%s/jobpulse/%s", base, name);
    if (!home || !*home) {
        const struct passwd *account = getpwuid(getuid());

        if (!account)
            return NULL;
        home = account->pw_dir;
    }
    return xasprintf("%s/%s/jobpulse/%s", home, below_home, name);
}

char *paths_config(const char *option)
{
    const char *variable = getenv("JOBPULSE_CONFIG");
    char *path;

    if (option)
        return xstrdup(option);
    if (variable && *variable)
        return xstrdup(variable);
    path = user_path("XDG_CONFIG_HOME", ".config", "jobpulse.yaml");
    if (path && access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

char *paths_state(const char *name, struct error *err)
{
    char *path = user_path("XDG_STATE_HOME", ".local/state", name);

    if (!path)
        error_set(err, "there is no home directory: set XDG_STATE_HOME");
    return path;
}

char *paths_runs(struct error *err)
{
    return paths_state("runs", err);
}

static char *beside_self(const char *name, struct error *err)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path;

    if (!self) {
        error_set(err, "cannot find %s: /proc/self/exe: %s", name,
                  strerror(errno));
        return NULL;
    }
    path = xasprintf("%.*s%s", (int)(text_basename(self) - self), self, name);
    free(self);
    return path;
}

char *paths_program(const char *name, struct error *err)
{
    char *path = beside_self(name, err);

    if (!path || access(path, X_OK) == 0)
        return path;
    error_set(err, "cannot start %s: %s", path, strerror(errno));
    free(path);
    return NULL;
}

char *paths_library(const char *name, struct error *err)
{
    char *built = beside_self(name, err);
    char *installed, *path;

    if (!built || access(built, R_OK) == 0)
        return built;
    installed = xasprintf("%.*s../lib/jobpulse/%s",
                          (int)(text_basename(built) - built), built, name);
    path = access(installed, R_OK) == 0 ? realpath(installed, NULL) : NULL;
    if (!path)
        error_set(err, "cannot read %s: %s", installed, strerror(errno));
    free(installed);
    free(built);
    return path;
}
