#include "common/report/trail.h"

#include <string.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/stack/names.h"

#define NAME_WIDTH 32

struct reader {
    struct arena *arena;
    struct trail trail;
    /* Since the last frame of the application: */
    const char *call;   /* the first entry to MPI */
    const char *system; /* the first named function of another library */
};

static void add_step(struct reader *reader, struct step step)
{
    ARENA_APPEND(reader->arena, reader->trail.steps, reader->trail.step_count,
                 step);
}

/* A step that stands for many frames is not repeated. */
static void add_marker(struct reader *reader, const char *text)
{
    const struct trail *trail = &reader->trail;

    if (trail->step_count == 0 ||
        strcmp(trail->steps[trail->step_count - 1].key, text) != 0)
        add_step(reader, (struct step){STEP_FUNCTION, text, text, false});
}

static const char *short_name(struct arena *arena, const json_t *frame,
                              const char *key)
{
    const char *path = field_text(arena, frame, key);

    return path ? phrase_cut(arena, text_basename(path), NAME_WIDTH) : NULL;
}

/* "Verlet::run" for "LAMMPS_NS::Verlet::run". A lambda needs its scope. */
static const char *tree_name(struct arena *arena, const char *function)
{
    const char *name = phrase_function(arena, function);
    const char *scope;

    while (!strchr(name, '{') && (scope = strstr(name, "::")) &&
           strstr(scope + 2, "::"))
        name = scope + 2;
    return name;
}

static void add_function(struct reader *reader, const json_t *frame)
{
    struct arena *arena = reader->arena;
    const char *function = field_text(arena, frame, "function");
    const char *module = short_name(arena, frame, "module");
    const char *offset = short_name(arena, frame, "offset");
    const char *file = short_name(arena, frame, "file");
    const char *doubt = field_flag(frame, "guessed") ? "?" : "";
    uint32_t line = field_count(frame, "line");
    const char *address = arena_printf(arena, "%s%s%s", module ? module : "?",
                                       offset ? "+" : "", offset ? offset : "");
    const char *name = function ? tree_name(arena, function) : address;

    add_step(reader,
             (struct step){STEP_FUNCTION, function ? function : address,
                           arena_printf(arena, "%s%s", name, doubt), false});
    if (file && line) {
        const char *site = arena_printf(arena, "%s:%u", file, line);

        add_step(reader, (struct step){STEP_SITE, site, site, false});
    } else if (function && offset) {
        add_step(reader, (struct step){STEP_SITE, address, address, true});
    }
}

/* Only the innermost site is worth its room. */
static void demote_last_site(struct trail *trail)
{
    if (trail->step_count > 0)
        trail->steps[trail->step_count - 1].minor = true;
}

/* "sleep" for "__GI___sleep". */
static const char *public_name(struct arena *arena, const char *function)
{
    if (text_starts_with(function, "__GI_"))
        function += strlen("__GI_");
    function += strspn(function, "_");
    if (text_starts_with(function, "libc_"))
        function += strlen("libc_");
    return phrase_function(arena, function);
}

static void read_frame(struct reader *reader, const json_t *frame)
{
    const char *function = field_text(reader->arena, frame, "function");
    const char *module = field_text(reader->arena, frame, "module");
    bool layered = json_is_string(json_object_get(frame, "layer"));
    bool is_signal = field_flag(frame, "signal");
    char call[NAMES_CALL_SIZE];
    bool is_call = names_call(function, call);
    bool ours = layered ? field_is(frame, "layer", "application")
                        : !is_call && names_module_layer(module) ==
                                          PB__LAYER__APPLICATION;

    if (!ours && !is_signal) {
        if (field_flag(frame, "guessed"))
            return;
        if (is_call && !reader->call)
            reader->call = arena_strdup(reader->arena, call);
        if (function && !reader->system)
            reader->system = public_name(reader->arena, function);
        return;
    }
    /* The site before a signal is where it struck. */
    if (!is_signal)
        demote_last_site(&reader->trail);
    if (reader->call)
        add_marker(reader, reader->call);
    reader->call = reader->system = NULL;
    if (is_signal)
        add_marker(reader, "(signal)");
    else if (names_interpreter(module))
        add_marker(reader, names_interpreter(module));
    else
        add_function(reader, frame);
}

/* The number of frames, from the innermost, before start-up code begins. */
static size_t frames_inside_start(const json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *function =
            json_string_value(json_object_get(frame, "function"));

        if (names_function_role(function) == FUNCTION_STARTS &&
            !field_flag(frame, "python") && !field_flag(frame, "guessed"))
            return i;
    }
    return json_array_size(frames);
}

static bool is_locked(const json_t *group)
{
    return json_string_length(json_object_get(group, "locked_ranks")) > 0 ||
           field_flag(group, "locked");
}

/* NULL for plain waiting, which needs no word. */
static const char *state_of(struct arena *arena, const json_t *group)
{
    const char *state = short_name(arena, group, "state");

    if (field_text(arena, group, "ending"))
        return short_name(arena, group, "ending");
    if (is_locked(group) && !field_is(group, "state", "stopped"))
        return "on a lock";
    if (text_equal(state, "waiting"))
        return field_flag(group, "working") ? "at work" : NULL;
    if (text_equal(state, "computing") &&
        field_flag(json_array_get(json_object_get(group, "frames"), 0),
                   "python"))
        return "in Python";
    if (text_equal(state, "io"))
        return "file I/O";
    return state ? state : "unseen";
}

static const char *end_of(const struct reader *reader, const json_t *group)
{
    const char *state = state_of(reader->arena, group);
    const char *what = short_name(reader->arena, group, "call");

    if (!what && (field_is(group, "state", "waiting") ||
                  field_is(group, "state", "polling")))
        what = "MPI";
    if (!what && (field_is(group, "state", "sleeping") ||
                  field_is(group, "state", "io")))
        what = reader->system;
    if (!state)
        return what;
    return arena_printf(reader->arena, "%s%s(%s)", what ? what : "",
                        what ? " " : "", state);
}

static struct rankset common_ranks(struct arena *arena, const struct rankset *a,
                                   const struct rankset *b)
{
    struct rankset common = {0};

    rankset_add_set(&common, a);
    rankset_keep_set(&common, b);
    return rankset_move(&common, arena);
}

struct trail trail_read(struct arena *arena, const json_t *group,
                        const struct rankset *culprits)
{
    const json_t *frames = json_object_get(group, "frames");
    struct reader reader = {.arena = arena, .trail = {.group = group}};
    struct trail *trail = &reader.trail;
    const char *end;

    trail->ranks = field_ranks(arena, group, "ranks");
    trail->unranked = json_array_size(json_object_get(group, "processes")) > 0;
    trail->count = trail->ranks.range_count && !trail->unranked
                       ? rankset_count(&trail->ranks)
                       : field_count(group, "count");
    trail->culprits = common_ranks(arena, &trail->ranks, culprits);
    trail->culprit =
        trail->culprits.range_count > 0 || field_flag(group, "culprit");
    for (size_t i = frames_inside_start(frames); i-- > 0;)
        read_frame(&reader, json_array_get(frames, i));
    end = end_of(&reader, group);
    add_step(&reader, (struct step){STEP_END, end, end, false});
    return *trail;
}

bool trail_tells(const struct trail *trail)
{
    bool parked = field_is(trail->group, "state", "sleeping") ||
                  field_is(trail->group, "state", "stopped") ||
                  field_is(trail->group, "state", "unseen");

    return trail->step_count > 1 && (!parked || is_locked(trail->group));
}
