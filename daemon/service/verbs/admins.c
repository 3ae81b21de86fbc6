#include "daemon/service/verbs/admins.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "common/base/arena.h"
#include "common/base/log.h"
#include "common/base/text.h"

struct admins {
    struct arena *arena; /* holds all of this */
    uint32_t *uids;
    size_t count;
};

static void add(struct admins *admins, uint32_t uid)
{
    ARENA_APPEND(admins->arena, admins->uids, admins->count, uid);
}

static bool add_named(struct admins *admins, const char *name)
{
    const struct passwd *user = getpwnam(name);

    if (user)
        add(admins, user->pw_uid);
    return user != NULL;
}

static bool add_group(struct admins *admins, const char *name)
{
    const struct group *group = getgrnam(name);
    const struct passwd *user;
    char **members = NULL;
    size_t count = 0;
    gid_t gid;

    if (!group)
        return false;
    /* The next look-up may overwrite group. */
    gid = group->gr_gid;
    for (char **each = group->gr_mem; *each; each++)
        ARENA_APPEND(admins->arena, members, count,
                     arena_strdup(admins->arena, *each));
    for (size_t i = 0; i < count; i++)
        add_named(admins, members[i]);
    /* A group does not list those whose primary group it is. */
    setpwent();
    while ((user = getpwent())) {
        if (user->pw_gid == gid)
            add(admins, user->pw_uid);
    }
    endpwent();
    return true;
}

struct admins *admins_resolve(const char *list)
{
    struct arena *arena = arena_create();
    struct admins *admins = arena_alloc(arena, 1, sizeof(*admins));
    char *rest = arena_strdup(arena, list && *list ? list : NULL);

    admins->arena = arena;
    add(admins, 0);
    for (const char *item; (item = strsep(&rest, ","));) {
        bool is_group = *item == '@';
        uint64_t uid;

        if (text_to_number(item, UINT32_MAX, &uid))
            add(admins, (uint32_t)uid);
        else if (!(is_group ? add_group(admins, item + 1)
                            : add_named(admins, item)))
            log_warning("daemon.admins: ignoring '%s': there is no such %s",
                        item, is_group ? "group" : "user");
    }
    return admins;
}

void admins_destroy(struct admins *admins)
{
    if (admins)
        arena_destroy(admins->arena);
}

bool admins_include(const struct admins *admins, uint32_t uid)
{
    for (size_t i = 0; i < admins->count; i++) {
        if (admins->uids[i] == uid)
            return true;
    }
    return false;
}
