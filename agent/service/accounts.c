#include "agent/service/accounts.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <uthash.h>

#include "agent/bell.h"
#include "common/base/clock.h"
#include "common/base/text.h"

enum {
    FRESH_MS = 300000,
    MAX_LOOKUPS = 16,
    ENTRY_BYTES = 64 << 10,
};

struct lookup {
    struct arena *arena; /* holds the lookup itself */
    struct accounts *accounts;
    struct entry *entry; /* for the event loop alone */
    struct account account;
};

struct entry {
    uid_t uid;
    struct lookup *done; /* the latest */
    int64_t due_ms;
    UT_hash_handle hh;
};

struct accounts {
    struct mailbox *mailbox;
    struct entry *entries;
    int lookups; /* under way */
};

struct accounts *accounts_create(struct mailbox *mailbox)
{
    struct accounts *accounts = xcalloc(1, sizeof(*accounts));

    accounts->mailbox = mailbox;
    return accounts;
}

static void deliver(void *argument)
{
    struct lookup *lookup = argument;
    struct entry *entry = lookup->entry;

    if (entry->done)
        arena_destroy(entry->done->arena);
    entry->done = lookup;
    entry->due_ms = clock_now_ms() + FRESH_MS;
    lookup->accounts->lookups--;
}

static void read_groups(const struct passwd *user, struct lookup *lookup)
{
    struct credentials *credentials = &lookup->account.credentials;
    gid_t *groups = xcalloc(NGROUPS_MAX, sizeof(*groups));
    int count = NGROUPS_MAX;

    credentials->gid = user->pw_gid;
    if (getgrouplist(user->pw_name, user->pw_gid, groups, &count) > 0) {
        credentials->groups =
            arena_copy(lookup->arena, groups, count * sizeof(*groups));
        credentials->group_count = count;
    }
    free(groups);
}

static void *look_up(void *argument)
{
    struct lookup *lookup = argument;
    char *bytes = xcalloc(ENTRY_BYTES, 1);
    struct passwd *found = NULL;
    struct passwd user;

    getpwuid_r(lookup->account.credentials.uid, &user, bytes, ENTRY_BYTES,
               &found);
    if (found) {
        lookup->account.name =
            text_scrub(arena_strdup(lookup->arena, user.pw_name));
        read_groups(&user, lookup);
    }
    free(bytes);
    mailbox_post(lookup->accounts->mailbox, deliver, lookup);
    return NULL;
}

static void start_lookup(struct accounts *accounts, struct entry *entry)
{
    struct arena *arena = arena_create();
    struct lookup *lookup = arena_alloc(arena, 1, sizeof(*lookup));
    pthread_t thread;

    *lookup = (struct lookup){
        arena, accounts, entry, {.credentials.uid = entry->uid}};
    if (bell_start_thread(&thread, look_up, lookup) < 0) {
        arena_destroy(arena);
        return;
    }
    pthread_detach(thread);
    entry->due_ms = INT64_MAX;
    accounts->lookups++;
}

const struct account *accounts_find(struct accounts *accounts, uid_t uid)
{
    struct entry *entry;

    HASH_FIND(hh, accounts->entries, &uid, sizeof(uid), entry);
    if (!entry) {
        entry = xcalloc(1, sizeof(*entry));
        entry->uid = uid;
        HASH_ADD(hh, accounts->entries, uid, sizeof(uid), entry);
    }
    if (clock_now_ms() >= entry->due_ms && accounts->lookups < MAX_LOOKUPS)
        start_lookup(accounts, entry);
    return entry->done ? &entry->done->account : NULL;
}
