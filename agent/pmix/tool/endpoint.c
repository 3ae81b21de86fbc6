#include "agent/pmix/tool/endpoint.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/pmix/launcher.h"
#include "common/base/text.h"

/* The first record of a file that holds part, or that starts with it. */
static char *find_record(const char *path, int delimiter, const char *part,
                         bool at_start, struct arena *arena)
{
    FILE *file = fopen(path, "re");
    char *record = NULL;
    char *found = NULL;
    size_t capacity = 0;

    if (!file)
        return NULL;
    while (!found && getdelim(&record, &capacity, delimiter, file) > 0) {
        if (at_start ? text_starts_with(record, part) : !!strstr(record, part))
            found = arena_strdup(arena, record);
    }
    free(record);
    fclose(file);
    return found;
}

/* name ends with "=". Returns "" if it is not set. */
static const char *rank_variable(const Pb__AttachRequest *request,
                                 const char *name, struct arena *arena)
{
    const char *entry =
        find_record(arena_printf(arena, "/proc/%u/environ", request->rank_pid),
                    '\0', name, true, arena);

    return entry ? entry + strlen(name) : "";
}

/* A server writes this file only if it takes tools. */
static const char *read_rendezvous(const Pb__AttachRequest *request,
                                   struct arena *arena)
{
    const char *pattern =
        arena_printf(arena, "/proc/%u/root%s/pmix.*.tool.%u", request->launcher,
                     rank_variable(request, "PMIX_SERVER_TMPDIR=", arena),
                     request->launcher);
    char *uri = NULL;
    glob_t files;

    if (glob(pattern, 0, NULL, &files) != 0)
        return NULL;
    if (files.gl_pathc == 1)
        uri = find_record(files.gl_pathv[0], '\n', "", true, arena);
    globfree(&files);
    if (uri)
        uri[strcspn(uri, "\n")] = '\0';
    return uri;
}

static const char *find_obstacle(int dir, const Pb__AttachRequest *request,
                                 struct arena *arena)
{
    const char *maps = arena_printf(arena, "/proc/%u/maps", request->launcher);

    if (!launcher_runs_as(dir, geteuid(), getegid()))
        return "it runs as another user or group";
    if (!launcher_is_prrte(dir) ||
        !find_record(maps, '\n', "/libprrte.so", false, arena))
        return "it is not PRRTE";
    if (!launcher_is_neighbour(dir))
        return "it runs in other namespaces";
    if (!strstr(rank_variable(request, "PMIX_SECURITY_MODE=", arena), "native"))
        return "it does not offer native authentication";
    return NULL;
}

const char *endpoint_find(int dir, const Pb__AttachRequest *request,
                          struct arena *arena, struct error *err)
{
    const char *obstacle = find_obstacle(dir, request, arena);
    const char *uri = obstacle ? NULL : read_rendezvous(request, arena);
    uint16_t port = uri ? launcher_port(uri, request->world) : 0;

    if (port != 0 && launcher_listens(dir, port))
        return uri;
    error_set(err, "%s",
              obstacle ? obstacle : "it has no loopback endpoint for tools");
    return NULL;
}

bool endpoint_claim(const Pb__AttachRequest *request)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    /* An abstract name leaves no file. Nothing listens at it. */
    snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1,
             "jobpulse-pmix.%u.%llu", request->launcher,
             (unsigned long long)request->start_ticks);
    return fd >= 0 && bind(fd, (struct sockaddr *)&name, sizeof(name)) == 0;
}
