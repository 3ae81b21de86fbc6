#include "agent/service/scribe.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "agent/worker/packet.h"
#include "agent/worker/spawn.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/codec.h"
#include "worker.pb-c.h"

enum {
    /* Well within the daemon's wait for a receipt. */
    TIMEOUT_MS = 15000,
    /* A worker that is stuck in a file system keeps its place. */
    MAX_WRITINGS = 32,
    MAX_PER_USER = 4,
};

/* Its thread owns the arena and failure, until it posts to the mailbox. */
struct writing {
    struct scribe *scribe;
    struct arena *arena;
    uint64_t number;
    Pb__WorkerRequest *request;
    struct credentials owner;
    struct error failure; /* empty if there was none */
    struct writing *next;
};

struct scribe {
    const char *program;
    struct mailbox *mailbox;
    struct uplink *uplink;
    struct tenancy *tenancy;
    struct writing *writings;
};

struct scribe *scribe_create(const char *program, struct mailbox *mailbox,
                             struct uplink *uplink, struct tenancy *tenancy)
{
    struct scribe *scribe = xcalloc(1, sizeof(*scribe));

    *scribe = (struct scribe){program, mailbox, uplink, tenancy, NULL};
    return scribe;
}

static void send_receipt(struct scribe *scribe, Pb__JobKey *job,
                         uint64_t number, struct error *failure)
{
    Pb__OwnerReceipt receipt = PB__OWNER_RECEIPT__INIT;

    receipt.job = job;
    receipt.number = number;
    receipt.error = *failure->text ? failure->text : NULL;
    uplink_send(scribe->uplink, &receipt.base);
}

static void on_outcome(void *letter)
{
    struct writing *writing = letter;

    send_receipt(writing->scribe, writing->request->memo->job, writing->number,
                 &writing->failure);
}

static void on_gone(void *letter)
{
    struct writing *writing = letter;

    LL_DELETE(writing->scribe->writings, writing);
    arena_destroy(writing->arena);
    free(writing);
}

static void converse(struct writing *writing, int channel)
{
    int64_t deadline_ms = clock_now_ms() + TIMEOUT_MS;
    Pb__WorkerReply *reply = NULL;

    /* A process that could not start has left the reason behind. */
    if (packet_send(channel, &writing->request->base,
                    (struct packet_fds){-1, -1}, deadline_ms,
                    writing->arena) == 0 ||
        errno == EPIPE)
        reply = packet_receive(channel, &pb__worker_reply__descriptor, NULL,
                               deadline_ms, writing->arena);
    if (!reply && errno == ETIMEDOUT)
        error_set(&writing->failure, "the file system does not answer");
    else if (!reply)
        error_set(&writing->failure, "running a worker: %s", strerror(errno));
    else if (reply->error)
        error_set(&writing->failure, "%s", reply->error);
}

static void *write_out(void *argument)
{
    struct writing *writing = argument;
    const struct scribe *scribe = writing->scribe;
    int channel;
    pid_t pid = spawn_worker(
        scribe->program,
        writing->owner.uid == geteuid() ? NULL : &writing->owner, &channel);

    pthread_detach(pthread_self());
    if (pid < 0) {
        error_set(&writing->failure, "starting a worker: %s", strerror(errno));
    } else {
        converse(writing, channel);
        kill(pid, SIGKILL);
        close(channel);
    }
    /* After a success the daemon may send the next at once, so make room. */
    if (pid > 0 && !*writing->failure.text) {
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
        pid = -1;
    }
    mailbox_post(scribe->mailbox, on_outcome, writing);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    mailbox_post(scribe->mailbox, on_gone, writing);
    return NULL;
}

static bool has_room(const struct scribe *scribe, const Pb__JobKey *job)
{
    size_t of_user = 0;
    size_t count = 0;

    for (const struct writing *each = scribe->writings; each;
         each = each->next) {
        const Pb__JobKey *other = each->request->memo->job;

        if (other->uid == job->uid && text_equal(other->id, job->id))
            return false;
        of_user += other->uid == job->uid;
        count++;
    }
    return count < MAX_WRITINGS && of_user < MAX_PER_USER;
}

static ProtobufCBinaryData bytes_of(const char *path)
{
    return (ProtobufCBinaryData){path ? strlen(path) : 0, (uint8_t *)path};
}

/* Returns NULL, or why this node cannot write it. */
static const char *prepare(struct writing *writing,
                           const Pb__OwnerReport *report)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__MemoRequest memo = PB__MEMO_REQUEST__INIT;
    struct credentials *owner = &writing->owner;
    struct tenancy_home home;

    if (report->job->uid == 0)
        return "no file is written as root";
    if (!tenancy_find_home(writing->scribe->tenancy, report->job, &home,
                           writing->arena))
        return "the job is not known here";
    if (!home.credentials || home.credentials->uid != report->job->uid)
        return "the groups of the job's owner are not known here";
    if (!has_room(writing->scribe, report->job))
        return "earlier reports are still being written";
    *owner = (struct credentials){.uid = home.credentials->uid,
                                  .gid = home.credentials->gid};
    for (size_t i = 0; i < home.credentials->group_count; i++)
        ARENA_APPEND(writing->arena, owner->groups, owner->group_count,
                     home.credentials->groups[i]);
    memo.job = report->job;
    memo.json = report->json;
    memo.output = bytes_of(home.output);
    memo.directory =
        bytes_of(home.first_node && home.vouched ? home.directory : NULL);
    request.task = PB__TASK__MEMO;
    request.memo = &memo;
    writing->request = codec_copy(writing->arena, &request.base);
    return NULL;
}

void scribe_take(struct scribe *scribe, const Pb__OwnerReport *report)
{
    struct writing *writing = xcalloc(1, sizeof(*writing));
    const char *refusal;
    pthread_t thread;

    writing->scribe = scribe;
    writing->arena = arena_create();
    writing->number = report->number;
    refusal = prepare(writing, report);
    if (!refusal && pthread_create(&thread, NULL, write_out, writing) != 0)
        refusal = "no thread is left";
    LL_PREPEND(scribe->writings, writing);
    if (refusal) {
        error_set(&writing->failure, "%s", refusal);
        send_receipt(scribe, report->job, report->number, &writing->failure);
        on_gone(writing);
    }
}
