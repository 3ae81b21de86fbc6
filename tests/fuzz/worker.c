/* Workers' replies: from the socket, through the agent's checks and its uses of
 * them, to the report that it would send. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/files/ledger.h"
#include "agent/python/scripts.h"
#include "agent/python/transcript.h"
#include "agent/storage/places.h"
#include "agent/watch/dump.h"
#include "agent/watch/fit.h"
#include "agent/worker/packet.h"
#include "agent/worker/reply.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"
#include "inputs.pb-c.h"
#include "tests/fuzz/lib/check.h"
#include "tests/fuzz/lib/mutate.h"
#include "tests/fuzz/lib/surroundings.h"

#define RANKS 4
#define MAX_REPLIES 16

const ProtobufCMessageDescriptor *const mutate_type = &fuzz__worker__descriptor;

/* Stands in for the process: it says what the input has. */
struct worker {
    const Pb__WorkerReply *replies[MAX_REPLIES];
    size_t count;
    size_t next;
};

const Pb__WorkerReply *__wrap_worker_ask(struct worker *worker,
                                         const Pb__WorkerRequest *request,
                                         int timeout_ms, struct arena *arena,
                                         struct error *err);

/* The next reply that the agent accepts for task, or NULL. */
static const Pb__WorkerReply *answer(struct worker *worker, Pb__Task task,
                                     struct arena *arena)
{
    for (size_t i = 0; i < worker->count; i++) {
        const Pb__WorkerReply *said =
            worker->replies[worker->next++ % worker->count];
        Pb__WorkerReply *reply = codec_copy(arena, &said->base);

        if (reply_validate(reply, task) && !reply->error)
            return reply;
    }
    return NULL;
}

const Pb__WorkerReply *__wrap_worker_ask(struct worker *worker,
                                         const Pb__WorkerRequest *request,
                                         int timeout_ms, struct arena *arena,
                                         struct error *err)
{
    (void)timeout_ms;
    error_set(err, "no answer");
    errno = EBADMSG;
    return answer(worker, request->task, arena);
}

static void use_stacks(struct worker *worker, Pb__Report *report,
                       struct arena *arena)
{
    struct lens lens = {.worker = worker, .scripts = scripts_create("py-spy")};
    const struct sample sample = {0};
    struct thread threads[RANKS] = {0};
    struct rank ranks[RANKS] = {0};
    struct rank *list[RANKS];
    const struct roster roster = {.ranks = list, .count = RANKS};

    for (uint32_t i = 0; i < RANKS; i++) {
        list[i] = &ranks[i];
        ranks[i] = (struct rank){.number = i,
                                 .process.pid = (pid_t)i + 1,
                                 .threads = &threads[i],
                                 .thread_count = 1,
                                 .now.examined = true};
        threads[i].tid = ranks[i].process.pid;
        threads[i].is_main = true;
        threads[i].now.seen_ms = clock_now_ms();
        threads[i].now.sight =
            sight_take(&lens, &ranks[i].process, &sample, (enum blocking)i);
    }
    scripts_read(lens.scripts, worker, &roster, 0, report, arena);
    if (dump_stacks(&lens, list, RANKS, 0, true, report, arena) < 0)
        CHECK(dump_stacks(&lens, list, RANKS, 0, false, report, arena) == 0);
    CHECK(report->n_groups > 0);
    for (size_t i = 0; i < report->n_groups; i++)
        check_ranks(report->groups[i]->ranks);
    for (size_t i = 0; i < RANKS; i++)
        sight_destroy(threads[i].now.sight);
    scripts_destroy(lens.scripts);
}

static bool lives(pid_t pid)
{
    return pid % 2 == 0;
}

/* One look at files, in which each answer is about the path of an event. */
static void look(struct ledger *ledger, const struct hints *hints,
                 const Pb__FilesReply *reply, struct arena *arena)
{
    struct holdings holdings = {.wrote = true, .size_limit = UINT64_MAX};

    ledger_begin(ledger, RANKS, surroundings_now_ms);
    for (size_t i = 0; i < reply->n_events; i++)
        ledger_event(ledger, reply->events[i]);
    for (size_t i = 0; i < MIN(reply->n_answers, reply->n_events); i++) {
        const char *path = reply->events[i]->path;
        struct holding holding = {.rank = i % RANKS,
                                  .pid = (pid_t)i + 1,
                                  .path = path,
                                  .hint = hints_judge(hints, path),
                                  .writable = true};
        bool held = reply->answers[i]->touched && !holding.hint.ignored;

        ledger_answer(ledger, path, held ? &holding : NULL, reply->answers[i]);
        if (held)
            ARENA_APPEND(arena, holdings.list, holdings.count, holding);
    }
    ledger_end(ledger, &holdings, lives);
}

static void use_files(struct worker *worker, Pb__Report *report,
                      struct arena *arena)
{
    struct hints *hints =
        hints_create(&surroundings_config()->checkpoint, "/w", arena);
    struct ledger *ledger = ledger_create(hints, RANKS, surroundings_now_ms);
    const Pb__WorkerReply *reply;
    size_t count;

    for (int i = 0; i < 3 && (reply = answer(worker, PB__TASK__FILES, arena));
         i++) {
        surroundings_now_ms += 10000;
        look(ledger, hints, reply->files, arena);
        ledger_note_progress(ledger, surroundings_now_ms);
        ledger_partial(ledger, 4, &count, arena);
        report->files = codec_new(arena, &pb__files__descriptor);
        ledger_report(ledger, i > 0, report->files, arena);
        fit_report(report, arena);
        check_sendable(report);
    }
    ledger_destroy(ledger);
}

static void use_regions(const Pb__RegionsReply *reply)
{
    const struct regions regions = {reply->bounds, reply->n_bounds};
    struct novelty *novelty = novelty_create();
    struct registers registers = {0};

    for (size_t i = 0; i < reply->n_bounds; i++) {
        registers_set(&registers, i % ARCH_MAX_REGISTERS, reply->bounds[i]);
        novelty_add_sample(novelty, &regions, &registers);
    }
    novelty_end_burst(novelty, false);
    novelty_destroy(novelty);
}

static void use_the_rest(struct worker *worker, Pb__Report *report,
                         struct arena *arena)
{
    const Pb__WorkerReply *inspect = answer(worker, PB__TASK__INSPECT, arena);
    const Pb__WorkerReply *regions = answer(worker, PB__TASK__REGIONS, arena);
    const Pb__WorkerReply *probe = answer(worker, PB__TASK__PROBE, arena);
    const Pb__WorkerReply *mark = answer(worker, PB__TASK__MARK, arena);
    struct stall stall = {.arena = arena, .call = {.number = -1}};

    for (size_t i = 0; inspect && i < inspect->inspect->n_entries; i++)
        CHECK(strlen(inspect->inspect->entries[i]->call) < NAMES_CALL_SIZE);
    if (inspect)
        report->context = inspect->inspect->context;
    if (regions)
        use_regions(regions->regions);
    CHECK(!probe || probe->probe->redirect.len <= REPLY_MAX_PATH_BYTES);
    CHECK(!mark || mark->mark);
    places_find(&stall, -1, worker);
    for (size_t i = 0; i < stall.place_count; i++)
        CHECK(stall.places[i].path[0] == '/');
}

static void add(struct worker *worker, const Pb__WorkerReply *reply)
{
    if (reply && worker->count < MAX_REPLIES)
        worker->replies[worker->count++] = reply;
}

static const Pb__WorkerReply *receive(ProtobufCBinaryData packet,
                                      struct arena *arena)
{
    const Pb__WorkerReply *reply;
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CHECK(write(ends[0], packet.data, packet.len) >= 0);
    close(ends[0]);
    reply = packet_receive(ends[1], &pb__worker_reply__descriptor, NULL,
                           PACKET_NO_DEADLINE, arena);
    close(ends[1]);
    return reply;
}

/* Whatever py-spy prints, an honest worker's reply must pass the checks. */
static void try_transcript(ProtobufCBinaryData text, struct arena *arena)
{
    Pb__Script script = PB__SCRIPT__INIT;

    script.pid = 1;
    transcript_read((const char *)text.data, text.len, &script, arena);
    CHECK(transcript_validate(codec_copy(arena, &script.base)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Fuzz__Worker *input = mutate_unpack(data, size);
    Pb__Report report = surroundings_report();
    struct worker worker = {0};
    struct arena *arena;

    if (!input)
        return 0;
    surroundings_reset();
    arena = arena_create();
    if (input->has_packet)
        add(&worker, receive(input->packet, arena));
    if (input->has_transcript)
        try_transcript(input->transcript, arena);
    for (size_t i = 0; i < input->n_replies; i++)
        add(&worker, input->replies[i]);
    use_files(&worker, &report, arena);
    use_stacks(&worker, &report, arena);
    use_the_rest(&worker, &report, arena);
    fit_report(&report, arena);
    check_sendable(&report);
    arena_destroy(arena);
    mutate_release(input);
    return 0;
}
