#include "agent/discover/profile.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/procfs.h"
#include "common/wire/codec.h"

#define MAX_COMMAND 1024

static struct profile *profile_create(void)
{
    struct arena *arena = arena_create();
    struct profile *profile = arena_alloc(arena, 1, sizeof(*profile));

    profile->arena = arena;
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (profile)
        arena_destroy(profile->arena);
}

/* No file system is asked. NULL unless the link leads to an ordinary path. */
static char *read_path(int dir, const char *link, struct arena *arena)
{
    char path[PATH_MAX] = "";

    if (readlinkat(dir, link, path, sizeof(path) - 1) < 0 || path[0] != '/' ||
        (text_starts_with(path, "/dev/") &&
         !text_starts_with(path, "/dev/shm/")))
        return NULL;
    return arena_strdup(arena, path);
}

static char *read_command(pid_t pid, struct arena *arena)
{
    struct strings arguments;
    char *command = NULL;

    if (strings_read(pid, "cmdline", &arguments) == 0 && arguments.size > 0) {
        for (size_t i = 0; i + 1 < arguments.size && i < MAX_COMMAND; i++) {
            if (!arguments.bytes[i])
                arguments.bytes[i] = ' ';
        }
        command = arena_printf(arena, "%.*s", MAX_COMMAND, arguments.bytes);
    }
    free(arguments.bytes);
    return command;
}

struct profile *profile_read(pid_t pid, uid_t uid, enum scheduler scheduler,
                             const struct strings *environment)
{
    struct variables variables = strings_as_variables(environment);
    struct profile *profile = profile_create();
    struct arena *arena = profile->arena;
    Pb__JobFacts *facts = codec_new(arena, &pb__job_facts__descriptor);
    struct credentials credentials;
    int dir = procfs_open(pid);

    profile->facts = facts;
    facts->job = codec_new(arena, &pb__job_key__descriptor);
    facts->job->id = arena_strdup(arena, "");
    scheduler_describe(scheduler, &variables, facts, arena);
    if (dir < 0)
        return profile;
    facts->command = read_command(pid, arena);
    facts->directory = read_path(dir, "cwd", arena);
    facts->output = read_path(dir, "fd/1", arena);
    if (spawn_read_credentials(dir, uid, &credentials, arena) == 0)
        profile->credentials =
            arena_copy(arena, &credentials, sizeof(credentials));
    close(dir);
    return profile;
}

struct profile *profile_copy(const struct profile *profile)
{
    struct profile *copy = profile ? profile_create() : NULL;
    struct credentials *own;

    if (!copy)
        return NULL;
    copy->facts = codec_copy(copy->arena, &profile->facts->base);
    if (!profile->credentials)
        return copy;
    own = arena_copy(copy->arena, profile->credentials, sizeof(*own));
    if (own->group_count)
        own->groups = arena_copy(copy->arena, own->groups,
                                 own->group_count * sizeof(*own->groups));
    copy->credentials = own;
    return copy;
}
