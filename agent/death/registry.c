#include "agent/death/registry.h"

#include <signal.h>
#include <sys/wait.h>
#include <utlist.h>

#include "agent/death/status.h"
#include "common/base/hash.h"

#define SECOND_NS INT64_C(1000000000)
#define STATUS_WAIT_NS (SECOND_NS / 5)
/* A census may be on its way that makes a rank of a stranger. */
#define STRANGER_KEPT_NS (3 * SECOND_NS)
#define MEMBER_KEPT_NS (600 * SECOND_NS)
#define LOSS_MATTERS_NS (10 * SECOND_NS)

static void destroy_all(struct life *list)
{
    while (list) {
        struct life *next = list->next;

        life_destroy(list);
        list = next;
    }
}

static void retire(struct registry *registry, struct life *life)
{
    HASH_DEL(registry->lives, life);
    LL_PREPEND(registry->ended, life);
}

void registry_clear(struct registry *registry)
{
    while (registry->lives)
        retire(registry, registry->lives);
    destroy_all(registry->ended);
    registry->ended = NULL;
}

uint64_t registry_world(const struct sighting *sighting)
{
    uint64_t hash = hash_text(HASH_START, sighting->job.id);

    hash = hash_number(hash, sighting->job.uid);
    hash = hash_number(hash, sighting->job.attempt);
    return hash_text(hash, sighting->world) | 1;
}

struct life *registry_find(const struct registry *registry, pid_t pid)
{
    struct life *life;

    HASH_FIND_INT(registry->lives, &pid, life);
    return life;
}

static void inherit(struct life *life, const struct life *elder)
{
    life->world = elder->world;
    life->rank = elder->rank;
    memcpy(life->launchers, elder->launchers, sizeof(life->launchers));
}

struct life *registry_fork(struct registry *registry, pid_t pid, pid_t parent,
                           int64_t at_ns)
{
    const struct life *elder = registry_find(registry, parent);
    struct life *life = registry_find(registry, pid);

    if (life && (!life->exited_ns || at_ns <= life->exited_ns))
        return life;
    if (life)
        retire(registry, life);
    if (HASH_COUNT(registry->lives) >= REGISTRY_MAX_LIVES)
        return NULL;
    life = life_create(pid, parent, at_ns);
    if (elder)
        inherit(life, elder);
    HASH_ADD_INT(registry->lives, pid, life);
    return life;
}

void registry_adopt_children(struct registry *registry, uint64_t world)
{
    for (struct life *life = registry->lives; life; life = life->hh.next) {
        const struct life *elder =
            life->world ? NULL : registry_find(registry, life->parent);

        if (elder && elder->world == world)
            inherit(life, elder);
    }
}

void registry_note_exec(const struct registry *registry,
                        const struct life *life)
{
    if (life && !life->world && registry->on_lead)
        registry->on_lead(registry->owner, &(struct lead){.pid = life->pid});
}

/* So soon after its start, the copy of a stack reaches the environment. */
void registry_note_fault(const struct registry *registry,
                         const struct life *life, const struct sample *sample)
{
    struct lead lead = {
        life->pid, life->parent, {(char *)sample->stack, sample->stack_bytes}};

    if (!life->world && life->maps_mpi && sample->stack_bytes > 0 &&
        registry->on_lead)
        registry->on_lead(registry->owner, &lead);
}

void registry_note_kill(struct registry *registry, struct kill kill)
{
    registry->kills[registry->kill_count++ % REGISTRY_MAX_KILLS] = kill;
}

static Pb__Sender sender_of(const struct life *life, pid_t pid)
{
    for (size_t i = 0; i < SIGHTING_LAUNCHERS; i++) {
        if (pid && pid == life->launchers[i])
            return PB__SENDER__LAUNCHER;
    }
    return pid == life->pid ? PB__SENDER__ITSELF : PB__SENDER__STRANGER;
}

static void find_sender(const struct registry *registry, struct life *life)
{
    size_t count = registry->kill_count;

    if (!registry->sees_kills || life->status == LIFE_NO_STATUS ||
        !WIFSIGNALED(life->status))
        return;
    /* One that was not seen came from outside the followed processes. */
    if (life->last.at_ns && life->last.tid == life->pid &&
        (!registry->lost_ns ||
         life->exited_ns - registry->lost_ns > LOSS_MATTERS_NS))
        life->sender = PB__SENDER__STRANGER;
    for (size_t i = count > REGISTRY_MAX_KILLS ? count - REGISTRY_MAX_KILLS : 0;
         i < count; i++) {
        const struct kill *kill = &registry->kills[i % REGISTRY_MAX_KILLS];

        if (kill->global_target != life->global_pid ||
            kill->at_ns < life->born_ns ||
            kill->signal != WTERMSIG(life->status))
            continue;
        life->sender = sender_of(life, kill->sender);
        life->killed_ns = kill->at_ns;
        return;
    }
}

/* A main thread that ends before the others has a status of its own. */
static void find_status(struct life *life)
{
    const struct snapshot *last = &life->last;
    int status = life->status > 0 ? life->status : status_read(life);

    life_settle_parting(life, status == LIFE_NO_STATUS ? life->status : status);
    if (status != LIFE_NO_STATUS)
        life->status = status;
    else if (last->at_ns && !last->signal)
        life->status = W_EXITCODE(last->code & 0xff, 0);
    else if (last->at_ns && last->signal != SIGKILL)
        life->status = W_EXITCODE(0, last->signal);
}

static bool has_last_stack(const struct life *life)
{
    return life->last.at_ns || life->parting.tid == life->pid;
}

static bool is_ready(struct life *life, bool hurried, int64_t now_ns)
{
    /* Without a pidfd, nothing else may tell that last words are due. */
    if ((hurried || (life->words >= 0 && life->pidfd < 0)) &&
        !life->exited_ns && status_has_ended(life))
        life->exited_ns = now_ns;
    if (!life->exited_ns ||
        (!(hurried && has_last_stack(life)) && !status_has_ended(life)))
        return false;
    find_status(life);
    return life->status != LIFE_NO_STATUS || hurried ||
           now_ns - life->exited_ns >= STATUS_WAIT_NS;
}

static bool descends_from_program(const struct registry *registry,
                                  const struct life *life)
{
    const struct life *elder = registry_find(registry, life->parent);

    return elder && elder->world == life->world &&
           (elder->offspring || life_is_program(elder));
}

static int by_end(const struct life *a, const struct life *b)
{
    return (a->exited_ns > b->exited_ns) - (a->exited_ns < b->exited_ns);
}

struct life *registry_collect(struct registry *registry, uint64_t world,
                              bool hurried, int64_t now_ns)
{
    struct life *found = NULL;
    struct life *life;
    struct life *next;

    /* Parents come before their children. */
    for (life = registry->lives; life; life = life->hh.next) {
        if (life->world == world)
            life->offspring |= descends_from_program(registry, life);
    }
    HASH_ITER (hh, registry->lives, life, next) {
        if (life->world == world && is_ready(life, hurried, now_ns))
            retire(registry, life);
    }
    for (struct life **link = &registry->ended; (life = *link);) {
        if (life->world != world) {
            link = &life->next;
            continue;
        }
        *link = life->next;
        find_sender(registry, life);
        LL_PREPEND(found, life);
    }
    LL_SORT(found, by_end);
    return found;
}

static bool has_expired(const struct life *life, int64_t now_ns)
{
    return life->exited_ns &&
           now_ns - life->exited_ns >
               (life->world ? MEMBER_KEPT_NS : STRANGER_KEPT_NS);
}

void registry_sweep(struct registry *registry, int64_t now_ns)
{
    struct life *life;
    struct life *next;

    HASH_ITER (hh, registry->lives, life, next) {
        if (has_expired(life, now_ns) && status_has_ended(life))
            retire(registry, life);
    }
    for (struct life **link = &registry->ended; (life = *link);) {
        if (has_expired(life, now_ns)) {
            *link = life->next;
            life_destroy(life);
        } else {
            link = &life->next;
        }
    }
}
