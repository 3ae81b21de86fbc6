#include "daemon/outposts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <uthash.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/wire/tunnel.h"
#include "daemon/detect/roster.h"

/* Past this, an srun that does not read gets nothing more. */
#define MAX_UNSENT_BYTES (8 << 20)

struct outpost {
    struct outposts *all;
    uint32_t task;
    struct channel *channel; /* NULL once it has gone */
    struct bufferevent *end; /* the other end of the channel's stream */
    UT_hash_handle by_task, by_node;
    char *node; /* NULL until its Hello */
};

struct outposts {
    struct outposts_owner owner;
    struct event_base *base;
    struct bufferevent *srun; /* NULL once it has ended */
    struct event *flush;
    struct outpost *tasks, *nodes;
    size_t count;
    char *complaint;
    bool dismissed;
};

static void drop(struct outpost *outpost)
{
    struct outposts *all = outpost->all;

    if (!outpost->channel)
        return;
    channel_destroy(outpost->channel);
    bufferevent_free(outpost->end);
    outpost->channel = NULL;
    if (outpost->node) {
        all->count--;
        all->owner.on_left(all->owner.owner, outpost->node);
    }
}

static void on_open(void *owner)
{
    struct outpost *outpost = owner;

    outpost->node = xstrdup(channel_peer_node(outpost->channel));
    outpost->all->count++;
    HASH_ADD_KEYPTR(by_node, outpost->all->nodes, outpost->node,
                    strlen(outpost->node), outpost);
    log_info("the agent on %s has connected", outpost->node);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const struct outpost *outpost = owner;
    const struct outposts_owner *to = &outpost->all->owner;

    to->on_message(to->owner, outpost->node, message);
}

static void on_close(void *outpost, const char *reason)
{
    if (reason)
        log_info("dropping an agent: %s", reason);
    drop(outpost);
}

static void on_outgoing(struct bufferevent *end, void *all)
{
    (void)end;
    event_active(((struct outposts *)all)->flush, 0, 0);
}

static struct outpost *find_or_add(struct outposts *all, uint32_t task)
{
    struct channel_options options = {.role = PB__ROLE__DAEMON,
                                      .peer_role = PB__ROLE__AGENT,
                                      .on_open = on_open,
                                      .on_message = on_message,
                                      .on_close = on_close};
    struct bufferevent *pair[2] = {NULL, NULL};
    struct outpost *outpost;

    HASH_FIND(by_task, all->tasks, &task, sizeof(task), outpost);
    if (outpost)
        return outpost;
    options.owner = outpost = xcalloc(1, sizeof(*outpost));
    bufferevent_pair_new(all->base, 0, pair);
    outpost->all = all;
    outpost->task = task;
    outpost->end = xcheck(pair[1]);
    bufferevent_setcb(outpost->end, on_outgoing, NULL, NULL, all);
    bufferevent_enable(outpost->end, EV_READ | EV_WRITE);
    outpost->channel = channel_create(pair[0], &options);
    HASH_ADD(by_task, all->tasks, task, sizeof(task), outpost);
    return outpost;
}

/* Its channel first reads what is left, and then hears of the end. */
static void finish(struct outpost *outpost)
{
    if (outpost->channel)
        bufferevent_flush(outpost->end, EV_WRITE, BEV_FINISHED);
}

/* The first error is the cause, and later ones are its consequences. */
static void note_complaint(struct outposts *all, char *text)
{
    log_info("%s", text);
    if (!*text || (all->complaint && strstr(all->complaint, "error")))
        return;
    free(all->complaint);
    all->complaint = xasprintf("%.300s", text);
}

static void on_lines(struct bufferevent *srun, void *argument)
{
    struct outposts *all = argument;
    struct tunnel_line line;
    uint64_t task;

    while (tunnel_read(bufferevent_get_input(srun), &line)) {
        struct outpost *outpost =
            text_to_number(line.tasks, ROSTER_MAX_NODES, &task)
                ? find_or_add(all, (uint32_t)task)
                : NULL;

        if (!outpost)
            note_complaint(all, line.text);
        else if (line.size == 0)
            finish(outpost);
        else if (outpost->channel)
            bufferevent_write(outpost->end, line.bytes, line.size);
        free(line.text);
    }
}

static void end_input(struct bufferevent *srun, void *argument)
{
    const struct outposts *all = argument;

    if (all->dismissed &&
        evbuffer_get_length(bufferevent_get_output(srun)) == 0)
        shutdown(bufferevent_getfd(srun), SHUT_WR);
}

static void on_srun_event(struct bufferevent *srun, short events,
                          void *argument)
{
    struct outposts *all = argument;

    /* What it wrote before it ended is still to be read. */
    if (events & BEV_EVENT_WRITING)
        return;
    bufferevent_free(srun);
    all->srun = NULL;
    for (struct outpost *each = all->tasks; each; each = each->by_task.next)
        finish(each);
    all->owner.on_end(all->owner.owner, all->tasks ? NULL : all->complaint);
}

static void write_line(struct outposts *all, struct rankset *tasks,
                       const uint8_t *bytes, size_t size)
{
    struct arena *arena = arena_create();

    if (size > 0)
        tunnel_write(bufferevent_get_output(all->srun),
                     rankset_text(tasks, arena), bytes, size);
    rankset_clear(tasks);
    arena_destroy(arena);
}

/* Every task gets every line, so what is alike for many is sent once. Returns
 * whether there was anything. */
static bool flush_once(struct outposts *all)
{
    uint8_t bytes[TUNNEL_LINE_BYTES], held[TUNNEL_LINE_BYTES];
    struct rankset tasks = {0};
    size_t held_size = 0;

    for (struct outpost *each = all->tasks; each; each = each->by_task.next) {
        size_t size = each->channel
                          ? bufferevent_read(each->end, bytes, sizeof(bytes))
                          : 0;

        if (size == 0)
            continue;
        if (size != held_size || memcmp(bytes, held, size) != 0) {
            write_line(all, &tasks, held, held_size);
            memcpy(held, bytes, size);
            held_size = size;
        }
        rankset_add(&tasks, each->task);
    }
    write_line(all, &tasks, held, held_size);
    return held_size > 0;
}

static void on_flush(evutil_socket_t fd, short events, void *argument)
{
    struct outposts *all = argument;

    (void)fd;
    (void)events;
    while (all->srun && flush_once(all))
        continue;
}

struct outposts *outposts_create(struct event_base *base, int fd,
                                 const struct outposts_owner *owner)
{
    struct outposts *all = xcalloc(1, sizeof(*all));

    evutil_make_socket_nonblocking(fd);
    evutil_make_socket_closeonexec(fd);
    all->owner = *owner;
    all->base = base;
    all->flush = xcheck(event_new(base, -1, 0, on_flush, all));
    all->srun = xcheck(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setcb(all->srun, on_lines, end_input, on_srun_event, all);
    bufferevent_enable(all->srun, EV_READ | EV_WRITE);
    return all;
}

void outposts_destroy(struct outposts *all)
{
    struct outpost *each = all ? all->tasks : NULL;

    if (!all)
        return;
    HASH_CLEAR(by_node, all->nodes);
    HASH_CLEAR(by_task, all->tasks);
    while (each) {
        struct outpost *next = each->by_task.next;

        free(each->node);
        each->node = NULL;
        drop(each);
        free(each);
        each = next;
    }
    if (all->srun)
        bufferevent_free(all->srun);
    event_free(all->flush);
    free(all->complaint);
    free(all);
}

void outposts_send(struct outposts *all, const char *node,
                   const ProtobufCMessage *message)
{
    struct outpost *each;

    if (!outposts_are_expected(all) || all->dismissed ||
        evbuffer_get_length(bufferevent_get_output(all->srun)) >
            MAX_UNSENT_BYTES)
        return;
    each = all->nodes;
    if (node)
        HASH_FIND(by_node, all->nodes, node, strlen(node), each);
    for (; each; each = node ? NULL : each->by_node.next) {
        if (each->channel)
            channel_send(each->channel, message, NULL);
    }
}

void outposts_dismiss(struct outposts *all)
{
    if (!outposts_are_expected(all))
        return;
    on_flush(-1, 0, all);
    all->dismissed = true;
    end_input(all->srun, all);
}

bool outposts_are_expected(const struct outposts *all)
{
    return all && all->srun;
}

size_t outposts_count(const struct outposts *all)
{
    return all ? all->count : 0;
}
