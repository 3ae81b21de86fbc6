#include "agent/death/coroner.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/bell.h"
#include "agent/death/connector.h"
#include "agent/death/status.h"
#include "agent/death/testament.h"
#include "agent/death/tracer.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define TICK_MS 1000
#define IDLE_TICK_MS 10000
/* A rank that dies just after MPI_Init waits until its last words are held, so
 * they are sought more often for a while after processes have come. */
#define EAGER_TICK_MS 50
#define EAGER_NS INT64_C(3000000000)

struct coroner {
    pthread_t thread;
    int epoll; /* pidfds carry their pids, and the other sources 0 */
    int wake;
    bool takes_stacks;
    pthread_mutex_t lock;  /* over the rest */
    struct tracer *tracer; /* or NULL */
    int connector;         /* or -1 */
    struct registry registry;
    int64_t eager_until_ns;
    int64_t search_due_ns;
    bool idle; /* at the last search, no rank lived */
    bool saw_failure;
    bool stopping;
};

static void listen_to(struct coroner *coroner, int fd, pid_t pid)
{
    struct epoll_event event = {EPOLLIN | (pid ? EPOLLONESHOT : 0),
                                {.fd = pid}};

    if (fd >= 0)
        epoll_ctl(coroner->epoll, EPOLL_CTL_ADD, fd, &event);
}

static void note_pidfds(struct coroner *coroner)
{
    struct epoll_event events[256];
    int count = epoll_wait(coroner->epoll, events, COUNT_OF(events), 0);

    for (int i = 0; i < count; i++) {
        struct life *life =
            registry_find(&coroner->registry, events[i].data.fd);

        if (life && life->pidfd >= 0 && status_has_ended(life))
            life_end_thread(life, life->pid, status_read(life), life_now_ns());
    }
}

/* The tracer comes last, so that it has told all of an end that is known. */
static void drain(struct coroner *coroner)
{
    note_pidfds(coroner);
    if (coroner->connector >= 0)
        connector_drain(coroner->connector, &coroner->registry);
    if (coroner->tracer)
        tracer_drain(coroner->tracer, &coroner->registry);
}

/* Returns the time until it is due again. */
static int secure_words(struct coroner *coroner, int64_t now_ns)
{
    int pause_ms = now_ns < coroner->eager_until_ns ? EAGER_TICK_MS : TICK_MS;

    if (now_ns < coroner->search_due_ns)
        return (int)((coroner->search_due_ns - now_ns) / 1000000) + 1;
    coroner->idle = true;
    for (struct life *life = coroner->registry.lives; life;
         life = life->hh.next) {
        if (!life->world)
            continue;
        testament_secure(life, now_ns);
        coroner->idle = false;
    }
    coroner->search_due_ns = now_ns + pause_ms * INT64_C(1000000);
    return pause_ms;
}

static void *coroner_main(void *argument)
{
    struct coroner *coroner = argument;
    struct pollfd news = {.fd = coroner->epoll, .events = POLLIN};
    int64_t swept_ns = 0;
    int pause_ms = TICK_MS;
    bool stopping = false;

    bell_hasten_thread();
    while (!stopping) {
        eventfd_t rings;

        poll(&news, 1, pause_ms);
        pthread_mutex_lock(&coroner->lock);
        eventfd_read(coroner->wake, &rings);
        drain(coroner);
        pause_ms = secure_words(coroner, life_now_ns());
        if (life_now_ns() - swept_ns >= TICK_MS * INT64_C(1000000)) {
            swept_ns = life_now_ns();
            registry_sweep(&coroner->registry, swept_ns);
        }
        /* News may have made the tracer stop listening until the next drain. */
        if (coroner->idle && !news.revents)
            pause_ms = IDLE_TICK_MS;
        stopping = coroner->stopping;
        pthread_mutex_unlock(&coroner->lock);
    }
    return NULL;
}

static void close_sources(struct coroner *coroner)
{
    connector_close(coroner->connector);
    tracer_destroy(coroner->tracer);
    coroner->tracer = NULL;
    if (coroner->epoll >= 0)
        close(coroner->epoll);
    if (coroner->wake >= 0)
        close(coroner->wake);
    coroner->connector = coroner->epoll = coroner->wake = -1;
}

struct coroner *coroner_start(const struct coroner_options *options)
{
    struct coroner *coroner = xcalloc(1, sizeof(*coroner));
    int cause;

    pthread_mutex_init(&coroner->lock, NULL);
    if (options->tree > 0)
        registry_fork(&coroner->registry, options->tree, 0, life_now_ns());
    if (options->perf_events)
        coroner->tracer = tracer_create(options->tree);
    coroner->connector = connector_open();
    coroner->epoll = epoll_create1(EPOLL_CLOEXEC);
    coroner->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    listen_to(coroner, coroner->connector, 0);
    listen_to(coroner, coroner->wake, 0);
    if (coroner->tracer) {
        listen_to(coroner, tracer_fd(coroner->tracer), 0);
        coroner->takes_stacks = tracer_takes_stacks(coroner->tracer);
    }
    if (coroner->epoll >= 0 && coroner->wake >= 0 &&
        bell_start_thread(&coroner->thread, coroner_main, coroner) == 0)
        return coroner;
    cause = errno;
    close_sources(coroner);
    registry_clear(&coroner->registry);
    free(coroner);
    errno = cause;
    return NULL;
}

void coroner_stop(struct coroner *coroner)
{
    pthread_mutex_lock(&coroner->lock);
    coroner->stopping = true;
    eventfd_write(coroner->wake, 1);
    pthread_mutex_unlock(&coroner->lock);
    pthread_join(coroner->thread, NULL);
    pthread_mutex_lock(&coroner->lock);
    close_sources(coroner);
    pthread_mutex_unlock(&coroner->lock);
}

void coroner_listen(struct coroner *coroner,
                    void (*on_lead)(void *owner, const struct lead *lead),
                    void *owner)
{
    pthread_mutex_lock(&coroner->lock);
    coroner->registry.on_lead = on_lead;
    coroner->registry.owner = owner;
    pthread_mutex_unlock(&coroner->lock);
}

/* No file system is asked. */
static char *read_directory(pid_t pid)
{
    char path[32];
    char target[PATH_MAX] = "";

    snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
    return readlink(path, target, sizeof(target) - 1) < 0
               ? NULL
               : text_scrub(xstrdup(target));
}

static void enroll(struct coroner *coroner, const struct sighting *sighting,
                   const struct member *member)
{
    struct life *life = registry_find(&coroner->registry, member->pid);
    struct life probe = {.pid = member->pid,
                         .start_ticks = member->start_ticks};

    /* One that has been collected stays in sightings for a while. */
    if (!life && !status_has_ended(&probe))
        life =
            registry_fork(&coroner->registry, member->pid, member->parent, 0);
    if (!life ||
        (life->start_ticks && life->start_ticks != member->start_ticks))
        return;
    life->world = registry_world(sighting);
    life->rank = member->rank;
    /* In a teardown the line of ancestors breaks before the ranks die. */
    for (size_t i = 0; i < SIGHTING_LAUNCHERS && sighting->launchers[i]; i++)
        life->launchers[i] = sighting->launchers[i];
    if (life->start_ticks)
        return;
    life->start_ticks = member->start_ticks;
    life->parent = member->parent;
    /* A script's short-lived commands come all through a job. */
    if (member->parent == sighting->launchers[0]) {
        coroner->eager_until_ns = life_now_ns() + EAGER_NS;
        coroner->search_due_ns = 0;
    }
    life->directory = read_directory(life->pid);
    life->pidfd = status_open_pidfd(life->pid);
    listen_to(coroner, life->pidfd, life->pid);
}

void coroner_enroll(struct coroner *coroner, const struct sighting *sighting)
{
    uint64_t world = registry_world(sighting);

    pthread_mutex_lock(&coroner->lock);
    drain(coroner);
    for (size_t i = 0; i < sighting->member_count; i++)
        enroll(coroner, sighting, &sighting->members[i]);
    registry_adopt_children(&coroner->registry, world);
    if ((!coroner->search_due_ns || coroner->idle) && !coroner->stopping)
        eventfd_write(coroner->wake, 1);
    pthread_mutex_unlock(&coroner->lock);
}

void coroner_note_probe(struct coroner *coroner, pid_t pid, bool lacking)
{
    struct life *life;

    pthread_mutex_lock(&coroner->lock);
    life = registry_find(&coroner->registry, pid);
    if (life)
        life->search_due_ns = lacking ? INT64_MAX : 0;
    pthread_mutex_unlock(&coroner->lock);
}

struct life *coroner_collect(struct coroner *coroner,
                             const struct sighting *sighting, bool hurried)
{
    struct life *ended;

    pthread_mutex_lock(&coroner->lock);
    drain(coroner);
    ended = registry_collect(&coroner->registry, registry_world(sighting),
                             hurried, life_now_ns());
    pthread_mutex_unlock(&coroner->lock);
    for (struct life *life = ended; life; life = life->next)
        testament_read(life);
    pthread_mutex_lock(&coroner->lock);
    for (const struct life *life = ended; life; life = life->next)
        coroner->saw_failure |= life->status > 0;
    pthread_mutex_unlock(&coroner->lock);
    return ended;
}

bool coroner_takes_stacks(const struct coroner *coroner)
{
    return coroner->takes_stacks;
}

bool coroner_saw_failure(struct coroner *coroner)
{
    bool saw;

    pthread_mutex_lock(&coroner->lock);
    saw = coroner->saw_failure;
    pthread_mutex_unlock(&coroner->lock);
    return saw;
}
