#include "cli/analyze/text/unwrap/weave.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/shape.h"

#define MAX_WAITING 64

/* A process that has written its prefix, but not yet its frame. */
struct waiter {
    struct writer writer;
    long index; /* or -1 */
    long due;
};

struct weave {
    struct join *join;
    struct waiter waiting[MAX_WAITING];
    size_t count;
    uint64_t part;
    struct {
        uint64_t key;
        long index;
    } due[4096];
    int32_t previous;     /* the rank of the last labelled piece with text */
    struct writer orphan; /* a label that ended the line before */
    bool has_orphan;
    char text[LINE_MAX_TEXT];
};

struct weave *weave_create(struct join *join)
{
    struct weave *weave = xcalloc(1, sizeof(*weave));

    weave->join = join;
    weave->previous = -1;
    return weave;
}

static size_t slot_of(const struct weave *weave, uint64_t key)
{
    return (key >> 1) % COUNT_OF(weave->due);
}

static void pass_on(struct weave *weave, const struct piece *piece)
{
    uint64_t key = writer_key(&piece->writer);

    if (piece->writer.pid > 0 && pattern_match(piece->text, "[~%d]")) {
        weave->due[slot_of(weave, key)].key = key;
        weave->due[slot_of(weave, key)].index =
            strtol(piece->text + 1, NULL, 10) + 1;
    }
    if (key)
        weave->previous = piece->writer.rank;
    join_add(weave->join, piece);
}

static void drop(struct weave *weave, struct waiter *waiter)
{
    struct waiter *end = weave->waiting + --weave->count;

    memmove(waiter, waiter + 1, (end - waiter) * sizeof(*waiter));
}

static void enlist(struct weave *weave, const struct writer *writer)
{
    uint64_t key = writer_key(writer);
    size_t slot = slot_of(weave, key);

    for (size_t i = 0; i < weave->count; i++)
        if (weave->waiting[i].writer.pid == writer->pid &&
            strcmp(weave->waiting[i].writer.host, writer->host) == 0)
            drop(weave, &weave->waiting[i]);
    if (weave->count == MAX_WAITING)
        drop(weave, weave->waiting);
    weave->waiting[weave->count++] = (struct waiter){
        .writer = *writer,
        .index = -1,
        .due = weave->due[slot].key == key ? weave->due[slot].index : 0};
}

/* The latest waiter that is due to write index, or else the latest that lacks
 * one. For an index of -1, the latest that has one. */
static struct waiter *choose(struct weave *weave, int32_t rank, long index)
{
    struct waiter *found = NULL;

    for (size_t i = weave->count; i-- > 0;) {
        struct waiter *waiter = &weave->waiting[i];

        if ((rank >= 0 && waiter->writer.rank != rank) ||
            (index < 0) == (waiter->index < 0))
            continue;
        if (index < 0 || waiter->due == index)
            return waiter;
        if (!found)
            found = waiter;
    }
    return found;
}

static bool is_frame_body(const char *text)
{
    return char_among(*text, "/.") || pattern_match(text, "[0x") ||
           shape_of(text).kind == SHAPE_GLIBC;
}

/* Returns whether the piece was made of indices and a frame. */
static bool deal_out(struct weave *weave, const struct piece *piece)
{
    const char *text = piece->text;
    struct piece whole = *piece;
    struct waiter *waiter;

    for (const char *end; (end = pattern_match(text, "[~%d]~")); text = end) {
        long index = strtol(text + 1, NULL, 10);

        waiter = choose(weave, piece->writer.rank, index);
        if (!waiter)
            break;
        waiter->index = index;
    }
    waiter = choose(weave, piece->writer.rank, -1);
    if (!*text || !waiter || (text == piece->text && !is_frame_body(text)))
        return !*text;
    snprintf(weave->text, sizeof(weave->text), "[%2ld] %s", waiter->index,
             text);
    whole.text = weave->text;
    whole.writer = waiter->writer;
    whole.indent = 0;
    drop(weave, waiter);
    pass_on(weave, &whole);
    return true;
}

void weave_add(struct weave *weave, const struct piece *piece)
{
    uint64_t key = writer_key(&piece->writer);
    bool adopts = weave->has_orphan && !key;
    struct piece copy = *piece;

    if (piece->place.part != weave->part) {
        weave->part = piece->place.part;
        weave->count = 0;
        adopts = weave->has_orphan = false;
    }
    if (weave->has_orphan && !weave->orphan.pid && piece->writer.pid > 0 &&
        piece->writer.rank < 0)
        copy.writer.rank = weave->orphan.rank;
    weave->has_orphan = false;
    if (piece->writer.pid > 0 &&
        (!*piece->text || pattern_match(piece->text, "[~%d]")))
        enlist(weave, &copy.writer);
    if (!*piece->text) {
        /* Mail wraps after the label if a long word follows. */
        weave->has_orphan = piece->writer.pid > 0 ||
                            (key && piece->writer.rank == weave->previous);
        weave->orphan = copy.writer;
        return;
    }
    if (weave->count > 0 && deal_out(weave, &copy))
        return;
    if (adopts &&
        (weave->orphan.pid > 0 || shape_is_frame(shape_of(piece->text).kind) ||
         !strchr(piece->text, ' ')))
        copy.writer = weave->orphan;
    pass_on(weave, &copy);
}
