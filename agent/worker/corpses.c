#include "agent/worker/corpses.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/alloc.h"

struct corpse {
    struct corpse *next;
    pid_t pid;
    const void *owner; /* NULL once it is disowned */
};

static struct corpse *corpses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void corpses_add(pid_t pid, const void *owner)
{
    struct corpse *corpse = xcalloc(1, sizeof(*corpse));

    pthread_mutex_lock(&lock);
    *corpse = (struct corpse){corpses, pid, owner};
    corpses = corpse;
    pthread_mutex_unlock(&lock);
}

size_t corpses_reap(const void *owner)
{
    size_t left = 0;

    pthread_mutex_lock(&lock);
    for (struct corpse **link = &corpses; *link;) {
        struct corpse *corpse = *link;

        if (waitpid(corpse->pid, NULL, WNOHANG) != 0) {
            *link = corpse->next;
            free(corpse);
            continue;
        }
        left += corpse->owner == owner;
        link = &corpse->next;
    }
    pthread_mutex_unlock(&lock);
    return left;
}

void corpses_disown(const void *owner)
{
    pthread_mutex_lock(&lock);
    for (struct corpse *each = corpses; each; each = each->next) {
        if (each->owner == owner)
            each->owner = NULL;
    }
    pthread_mutex_unlock(&lock);
}
