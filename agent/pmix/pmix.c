#include "agent/pmix/pmix.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/pmix/launcher.h"
#include "agent/worker/packet.h"
#include "agent/worker/spawn.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

#define HELPER "jobpulse-pmix"

enum {
    /* Of detect.quiet_after: just in time for the report of a hang. */
    STILL_PERCENT = 80,
    PACKET_TIMEOUT_MS = 200,
};

struct enquiry {
    bool made;
    int channel; /* to the helper while its reply is due; else -1 */
    struct arena *arena;
    const Pb__AttachReply *reply;
};

static void *create(const struct scene *scene)
{
    struct enquiry *enquiry = xcalloc(1, sizeof(*enquiry));

    enquiry->made = !scene->setup->attaches || !scene->sighting->elsewhere ||
                    !launcher_world_is_first(scene->sighting->world);
    enquiry->channel = -1;
    enquiry->arena = arena_create();
    return enquiry;
}

/* The helper is never killed, nor waited for. */
static void destroy(void *state)
{
    struct enquiry *enquiry = state;

    if (enquiry->channel >= 0)
        close(enquiry->channel);
    arena_destroy(enquiry->arena);
    free(enquiry);
}

static void *reap(void *argument)
{
    pid_t *pid = argument;

    while (waitpid(*pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(pid);
    return NULL;
}

static void reap_later(pid_t pid)
{
    pid_t *copy = xcalloc(1, sizeof(*copy));
    pthread_t thread;

    *copy = pid;
    if (pthread_create(&thread, NULL, reap, copy) == 0)
        pthread_detach(thread);
    else
        free(copy);
}

static const char *helper_path(struct arena *arena)
{
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
        return "";
    return arena_printf(arena, "%.*s" HELPER, (int)(text_basename(self) - self),
                        self);
}

static void start_helper(struct enquiry *enquiry, const struct scene *scene,
                         const struct credentials *owner,
                         uint64_t launcher_ticks, struct arena *arena)
{
    Pb__AttachRequest request = PB__ATTACH_REQUEST__INIT;
    pid_t pid = spawn_worker(helper_path(arena), geteuid() == 0 ? owner : NULL,
                             &enquiry->channel);

    if (pid < 0) {
        log_info("cannot start " HELPER ": %s", strerror(errno));
        return;
    }
    log_info("started " HELPER " for world %s", scene->sighting->world);
    reap_later(pid);
    request.launcher = (uint32_t)scene->sighting->launchers[0];
    request.start_ticks = launcher_ticks;
    request.rank_pid = (uint32_t)scene->roster->ranks[0]->process.pid;
    request.world = (char *)scene->sighting->world;
    request.size = scene->sighting->size;
    packet_send(enquiry->channel, &request.base, (struct packet_fds){-1, -1},
                clock_now_ms() + PACKET_TIMEOUT_MS, arena);
}

/* The helper looks again, and more closely, before it connects. */
static void consider(struct enquiry *enquiry, const struct scene *scene,
                     struct arena *arena)
{
    int dir = procfs_open(scene->sighting->launchers[0]);
    struct credentials owner;
    struct proc_stat stat;

    if (dir < 0 || !launcher_is_prrte(dir)) {
        log_info("leaving the launcher of world %s alone: it is not PRRTE",
                 scene->sighting->world);
        enquiry->made = true;
    } else if (launcher_is_awake(dir)) {
        enquiry->made = true;
        if (procfs_stat(dir, 0, &stat) == 0 &&
            spawn_read_credentials(dir, scene->sighting->job.uid, &owner,
                                   arena) == 0)
            start_helper(enquiry, scene, &owner, stat.start_ticks, arena);
    }
    if (dir >= 0)
        close(dir);
}

/* A launcher that has just lost a rank overlooks a tool's leaving, and then
 * waits for it for ever. */
static bool is_safe_moment(const struct scene *scene, const Pb__Report *report)
{
    int64_t quiet_ms = scene->setup->config->detect.quiet_after_ms;

    if (!scene->watches_all || scene->last || report->starting ||
        report->pause != PB__PAUSE__NONE ||
        report->still_ms < (uint64_t)quiet_ms * STILL_PERCENT / 100)
        return false;
    for (size_t i = 0; i < scene->roster->count; i++) {
        if (rank_is_gone(scene->roster->ranks[i]))
            return false;
    }
    return scene->roster->count > 0;
}

/* Returns whether the table has just come. */
static bool collect(struct enquiry *enquiry, const char *world, int wait_ms)
{
    struct pollfd helper = {.fd = enquiry->channel, .events = POLLIN};

    if (enquiry->channel < 0 || poll(&helper, 1, wait_ms) <= 0)
        return false;
    enquiry->reply =
        packet_receive(enquiry->channel, &pb__attach_reply__descriptor, NULL,
                       clock_now_ms() + PACKET_TIMEOUT_MS, enquiry->arena);
    close(enquiry->channel);
    enquiry->channel = -1;
    if (enquiry->reply && !enquiry->reply->refusal)
        return true;
    log_info("no process table from the launcher of world %s: %s", world,
             enquiry->reply ? enquiry->reply->refusal : HELPER " gave up");
    return false;
}

static void add_table(void *state, const struct scene *scene,
                      Pb__Report *report, struct arena *arena)
{
    struct enquiry *enquiry = state;
    const Pb__AttachReply *table;
    int wait_ms = 0;

    if (!enquiry->made && is_safe_moment(scene, report)) {
        consider(enquiry, scene, arena);
        wait_ms = PACKET_TIMEOUT_MS;
    }
    if (!collect(enquiry, scene->sighting->world, wait_ms) &&
        !(enquiry->reply && (report->has_round || scene->last)))
        return;
    table = codec_copy(arena, &enquiry->reply->base);
    report->placements = table->placements;
    report->n_placements = table->n_placements;
}

const struct sense pmix_sense = {create, destroy, add_table};
