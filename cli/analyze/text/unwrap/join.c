#include "cli/analyze/text/unwrap/join.h"

#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/unwrap/seam.h"
#include "common/base/text.h"

#define MAX_HELD 4096
#define MAX_HELD_BYTES ((size_t)4 << 20)

struct held {
    char *text;
    struct opening opening;
    struct writer writer;
    uint64_t key;
    struct place place;
    unsigned indent;
};

struct join {
    const struct line_sink *sink;
    const char *source;
    /* Lines are numbered from 1. Those from head up to tail are held. */
    struct held queue[MAX_HELD];
    uint64_t head;
    uint64_t tail;
    size_t bytes;
    uint64_t latest[MAX_HELD * 16]; /* each writer's last line, by its key */
    uint64_t touched;               /* the line that took the last piece */
    struct place sent;
    uint64_t message;
};

struct join *join_create(const struct line_sink *sink)
{
    struct join *join = xcalloc(1, sizeof(*join));

    join->sink = sink;
    join->head = join->tail = 1;
    return join;
}

void join_begin(struct join *join, const char *source)
{
    join->source = source;
}

static struct held *find(struct join *join, uint64_t number)
{
    return number >= join->head ? &join->queue[number % MAX_HELD] : NULL;
}

/* Mail programs that do not quote put one of these above the older message. */
static bool opens_message(const char *text)
{
    static const char *const dividers[] = {
        "-----~Original Message", "---------- Forwarded message",
        "Begin forwarded message", "From: ", NULL};

    return pattern_any(text, dividers);
}

static void send_oldest(struct join *join)
{
    struct held *held = &join->queue[join->head++ % MAX_HELD];
    struct writer *writer = &held->writer;

    if (held->place.part != join->sent.part ||
        held->place.depth != join->sent.depth || opens_message(held->text))
        join->message++;
    join->sent = held->place;
    join->sink->line(
        join->sink->context,
        &(struct line){
            .text = text_scrub(held->text),
            .indent = held->indent,
            .label = {.rank = writer->rank,
                      .pid = writer->pid,
                      .host = *writer->host ? text_scrub(writer->host) : NULL,
                      .file = *writer->file ? text_scrub(writer->file) : NULL},
            .source = join->source,
            .number = held->place.number,
            .depth = held->place.depth,
            .message = join->message});
    join->bytes -= held->opening.length;
    free(held->text);
}

static void append(struct join *join, struct held *held, bool spaced,
                   const char *text)
{
    struct opening *opening = &held->opening;
    size_t added = strlen(text) + spaced;

    held->text = xreallocarray(held->text, opening->length + added + 1, 1);
    held->text[opening->length] = ' ';
    memcpy(held->text + opening->length + spaced, text, added - spaced + 1);
    opening->text = held->text;
    opening->length += added;
    if (opening->length - added < 64)
        opening->kind = shape_of(held->text).kind;
    opening_extend(opening, text);
    join->bytes += added;
}

/* Adds piece to a line that is held, if it is the rest of it. */
static bool extend(struct join *join, struct held *held,
                   const struct piece *piece, bool strayed)
{
    struct opening *opening = &held->opening;
    unsigned deeper = piece->place.depth > held->place.depth
                          ? piece->place.depth - held->place.depth
                          : 0;
    enum seam seam;

    if (held->place.part != piece->place.part ||
        deeper > (unsigned)opening->angles ||
        opening->length + strlen(piece->text) + 2UL * deeper + 1 >=
            LINE_MAX_TEXT)
        return false;
    if (opening->length > 1 && held->text[opening->length - 1] == '\\' &&
        shape_is_frame(opening->kind) && !shape_of(piece->text).sure) {
        held->text[--opening->length] = '\0';
        join->bytes--;
        append(join, held,
               piece->indent > 0 && held->text[opening->length - 1] != ' ',
               piece->text);
        return true;
    }
    seam = seam_judge(opening, piece->text, strayed);
    if (seam == SEAM_NONE)
        return false;
    /* What looked like quoting closed a template's arguments. */
    for (unsigned i = 0; i < deeper; i++)
        append(join, held, true, ">");
    append(join, held,
           deeper
               ? *piece->text != ':'
               : seam == SEAM_SPACE || (piece->indent > 0 &&
                                        held->text[opening->length - 1] != '('),
           piece->text);
    return true;
}

void join_add(struct join *join, const struct piece *piece)
{
    uint64_t key = writer_key(&piece->writer);
    uint64_t *latest = &join->latest[(key >> 1) % COUNT_OF(join->latest)];
    /* A tail that mail made has no label, and follows its head directly. */
    uint64_t number = key ? *latest : join->touched;
    struct held *held = find(join, number);

    if (held && (key ? held->key == key : piece->first) &&
        extend(join, held, piece, held->key != key)) {
        held->opening.width = piece->width;
        join->touched = number;
        return;
    }
    while (join->tail - join->head == MAX_HELD || join->bytes > MAX_HELD_BYTES)
        send_oldest(join);
    *latest = join->touched = join->tail++;
    held = &join->queue[join->touched % MAX_HELD];
    *held = (struct held){.writer = piece->writer,
                          .opening.width = piece->width,
                          .key = key,
                          .place = piece->place,
                          .indent = piece->indent};
    append(join, held, false, piece->text);
}

void join_flush(struct join *join)
{
    while (join->head < join->tail)
        send_oldest(join);
}
