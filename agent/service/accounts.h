/* accounts.h - users' names and groups, looked up on threads since a directory
 * service may block. Event-loop thread only. It lasts as long as the program.
 */
#ifndef AGENT_ACCOUNTS_H
#define AGENT_ACCOUNTS_H

#include "agent/worker/spawn.h"
#include "common/base/mailbox.h"

struct accounts;

struct account {
    char *name; /* NULL for an unknown user, who has no credentials either */
    struct credentials credentials;
};

struct accounts *accounts_create(struct mailbox *mailbox);

/* NULL until the first lookup, which this call starts, is done. The result
 * lives until the event loop runs again. */
const struct account *accounts_find(struct accounts *accounts, uid_t uid);

#endif
