#include "cli/analyze/gather/frames.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "cli/analyze/formats/forms.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/demangle.h"
#include "common/stack/names.h"
#include "common/stack/script.h"
#include "common/verdict/paste.h"

enum {
    MAX_NAME = 1024,
    /* Wherever a module is loaded, an address keeps its place in its page. */
    PAGE_MASK = 0xfff,
};

/* py-spy shortens paths, so that script_is_library() does not know them. */
#define SHORT_LIBRARY_FILES                                                    \
    "torch/* mpi4py/* multiprocessing/* concurrent/* threading.py queue.py "   \
    "selectors.py subprocess.py runpy.py distributed_c10d.py"

struct entry {
    struct frame frame;
    uint64_t key;
    UT_hash_handle hh;
};

struct frames {
    struct arena *arena;
    struct entry *entries;
};

struct frames *frames_create(struct arena *arena)
{
    struct frames *frames = xcalloc(1, sizeof(*frames));

    frames->arena = arena;
    return frames;
}

void frames_destroy(struct frames *frames)
{
    HASH_CLEAR(hh, frames->entries);
    free(frames);
}

size_t frames_count(const struct frames *frames)
{
    return HASH_COUNT(frames->entries);
}

/* NULL for each way in which tools say that they do not know. */
static char *known(struct arena *arena, struct span span)
{
    char *text;

    if (span.length == 0 || span_is(span, "Unknown"))
        return NULL;
    text = arena_printf(arena, "%.*s",
                        (int)(span.length < MAX_NAME ? span.length : MAX_NAME),
                        span.start);
    return text[strspn(text, "?")] ? text_scrub(text) : NULL;
}

static Pb__Layer layer_of(const Pb__Frame *frame, const char *path)
{
    Pb__Layer layer = names_module_layer(path);
    Pb__Layer by_name = clues_layer(frame->function, frame->file);

    if (frame->signal)
        return PB__LAYER__SYSTEM;
    if (frame->python)
        return script_is_library(frame->file) ||
                       (frame->file &&
                        names_match(SHORT_LIBRARY_FILES, frame->file))
                   ? PB__LAYER__SYSTEM
                   : PB__LAYER__APPLICATION;
    /* A program may have MPI or a run-time library linked into it. */
    return layer == PB__LAYER__APPLICATION ? by_name : layer;
}

static void describe(struct frame *frame, const struct clue *clue,
                     struct arena *arena)
{
    Pb__Frame *wire = &frame->wire;
    char *path = known(arena, clue->module);
    char *name = known(arena, clue->function);
    char call[NAMES_CALL_SIZE];
    bool fortran;

    pb__frame__init(wire);
    wire->module = names_module(path, arena);
    wire->file = known(arena, clue->file);
    if (wire->file && clue->line > 0 && clue->line <= INT32_MAX)
        wire->line = (uint32_t)clue->line;
    fortran =
        clue->format->fortran ||
        (wire->file && names_match("*.[fF] *.[fF][0-9][0-9]", wire->file));
    wire->function = name && !clue->python
                         ? arena_take(arena, demangle_printed(name, fortran))
                         : name;
    wire->signal = clue->signal_frame;
    wire->has_python = wire->python = clue->python;
    wire->layer = layer_of(wire, path);
    frame->hint = clues_hint(wire->function);
    frame->is_call = !clue->python && names_call(wire->function, call);
    frame->is_no_rank = frame->hint == HINT_NO_RANK ||
                        (frame->hint == HINT_MAIN && wire->module &&
                         names_program_role(wire->module) == PROGRAM_LAUNCHES);
    frame->starts =
        !clue->python && names_function_role(wire->function) == FUNCTION_STARTS;
}

static uint64_t hash_span(uint64_t hash, struct span span)
{
    return hash_number(hash_bytes(hash, span.start, span.length), span.length);
}

static const struct frame *find(struct frames *frames, const struct clue *clue,
                                uint64_t offset)
{
    uint64_t key = hash_span(HASH_START, clue->function);
    struct entry *entry;

    key = hash_span(hash_span(key, clue->module), clue->file);
    key = hash_number(hash_number(key, (uint64_t)clue->line), offset);
    key = hash_number(key, clue->signal_frame + 2U * clue->python +
                               4U * clue->format->fortran);
    HASH_FIND(hh, frames->entries, &key, sizeof(key), entry);
    if (!entry) {
        entry = arena_alloc(frames->arena, 1, sizeof(*entry));
        entry->key = key;
        describe(&entry->frame, clue, frames->arena);
        entry->frame.wire.offset = offset;
        HASH_ADD(hh, frames->entries, key, sizeof(key), entry);
    }
    return &entry->frame;
}

const struct frame *frames_get(struct frames *frames, const struct clue *clue)
{
    return find(frames, clue,
                clue->offset ? clue->offset
                             : PASTE_NO_OFFSET | (clue->address & PAGE_MASK));
}

static struct span or_text(struct span span, const char *text)
{
    return span.length || !text ? span : (struct span){text, strlen(text)};
}

const struct frame *frames_amend(struct frames *frames,
                                 const struct frame *frame,
                                 const struct clue *clue)
{
    struct clue whole = *clue;

    whole.function = or_text(clue->function, frame->wire.function);
    whole.module = or_text(clue->module, frame->wire.module);
    whole.file = or_text(clue->file, frame->wire.file);
    if (clue->file.length == 0)
        whole.line = frame->wire.line;
    return find(frames, &whole, frame->wire.offset);
}
