#include "agent/unwind/frames.h"

#include <string.h>

#include "agent/unwind/calls.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/demangle.h"
#include "common/stack/names.h"
#include "common/wire/codec.h"

enum {
    INNER_FRAMES = 160,
    OUTER_FRAMES = FRAMES_MAX - INNER_FRAMES,
    FINGERPRINT_BYTES = 256
};

struct builder {
    struct process *process;
    struct memory *memory;
    struct arena *arena;
    bool lines;
    Pb__UnwindReply *reply;
};

static Pb__Layer layer_at(struct builder *builder, uint64_t address)
{
    const struct mapping *mapping = process_mapping(builder->process, address);

    return mapping ? mapping->layer : PB__LAYER__APPLICATION;
}

static bool is_communication(struct builder *builder, uint64_t address)
{
    const struct symbol *symbol = process_symbol(builder->process, address);

    return layer_at(builder, address) == PB__LAYER__COMMUNICATION ||
           (symbol && symbol->is_call);
}

static void name_signal(struct builder *builder, const struct raw_frame *raw,
                        Pb__Frame *frame)
{
    uint64_t words[ARCH_FAULT_WORDS];

    if (memory_read(builder->memory, raw->sp, words, sizeof(words)) ==
        sizeof(words))
        frame->signal_number = (uint32_t)arch_handled_fault(words);
    frame->has_signal_number = frame->signal_number != 0;
}

/* Appends a nameless frame for the code at address, in raw's place. */
static Pb__Frame *append(struct builder *builder, const struct raw_frame *raw,
                         uint64_t address, const struct mapping *mapping)
{
    Pb__UnwindReply *reply = builder->reply;
    Pb__UnwoundFrame *unwound =
        codec_new(builder->arena, &pb__unwound_frame__descriptor);
    Pb__Frame *frame = codec_new(builder->arena, &pb__frame__descriptor);

    unwound->frame = frame;
    unwound->address = raw->address;
    unwound->sp = raw->sp;
    frame->guessed = raw->guessed;
    frame->signal = raw->signal;
    if (raw->signal)
        name_signal(builder, raw, frame);
    frame->offset = address;
    if (mapping) {
        frame->module = names_module(mapping->path, builder->arena);
        frame->offset -= mapping->bias;
        frame->layer = mapping->layer;
    }
    ARENA_APPEND(builder->arena, reply->frames, reply->n_frames, unwound);
    return frame;
}

static const struct source *source_at(struct builder *builder, uint64_t address)
{
    const struct mapping *at = process_mapping(builder->process, address);

    if (!builder->lines || !at || !at->module ||
        at->layer == PB__LAYER__SYSTEM || at->layer == PB__LAYER__COMMUNICATION)
        return NULL;
    return lines_find(
        module_lines(at->module, at->path, builder->process->proc),
        address - at->bias);
}

/* The symbol's name if there is one, so that it is the same without lines. */
static char *host_name(const struct symbol *symbol, const struct source *source,
                       struct arena *arena)
{
    const char *declared = source->lines[source->count - 1].function;

    if (!symbol ||
        (declared && source->fortran && text_starts_with(symbol->raw, "MAIN_")))
        return arena_strdup(arena, declared);
    return arena_take(arena, demangle(symbol->raw, source->fortran));
}

static void add_plain(struct builder *builder, const struct raw_frame *raw,
                      uint64_t address, uint64_t instruction)
{
    const struct mapping *at = process_mapping(builder->process, instruction);
    const struct symbol *symbol = process_symbol(builder->process, instruction);

    append(builder, raw, address, at)->function =
        symbol ? arena_strdup(builder->arena, symbol->name) : NULL;
}

static void add_with_source(struct builder *builder,
                            const struct raw_frame *raw, uint64_t address,
                            uint64_t instruction)
{
    const struct mapping *at = process_mapping(builder->process, instruction);
    const struct symbol *symbol = process_symbol(builder->process, instruction);
    const struct source *source = source_at(builder, instruction);

    if (!source) {
        add_plain(builder, raw, address, instruction);
        return;
    }
    for (size_t i = 0; i < source->count; i++) {
        const struct source_line *line = &source->lines[i];
        Pb__Frame *frame = append(builder, raw, address, at);

        frame->function = i + 1 < source->count
                              ? arena_strdup(builder->arena, line->function)
                              : host_name(symbol, source, builder->arena);
        frame->file = arena_strdup(builder->arena, line->file);
        frame->line = line->line;
    }
}

/* Names are compared because a function's cold part has its own symbol. */
static bool is_same_function(struct process *process, uint64_t a, uint64_t b)
{
    const struct symbol *first = process_symbol(process, a);
    const struct symbol *second = process_symbol(process, b);

    return first && second && text_equal(first->name, second->name);
}

/* function is the application's, and went on into MPI by a jump. */
static void add_jumper(struct builder *builder, uint64_t function,
                       struct tail tail, const struct raw_frame *caller)
{
    if (!process_symbol(builder->process, function) &&
        !source_at(builder, function))
        return;
    if (tail.jump)
        add_with_source(builder, caller, tail.jump, tail.jump);
    else
        add_plain(builder, caller, function, function);
}

static void add_tail_caller(struct builder *builder, uint64_t function,
                            const struct raw_frame *callee,
                            const struct raw_frame *caller)
{
    const struct symbol *inner =
        process_symbol(builder->process, callee->instruction);
    char call[NAMES_CALL_SIZE];
    bool named = inner && names_call(inner->raw, call);
    struct tail tail =
        calls_tail(builder->process, function, named ? call : NULL);

    if (tail.call &&
        !is_same_function(builder->process, tail.call, callee->instruction))
        add_plain(builder, callee, tail.call, tail.call);
    add_jumper(builder, function, tail, caller);
}

/* For a walk that began at the return from a call. */
static void add_call(struct builder *builder, const char *call,
                     const struct raw_frame *caller)
{
    uint64_t target = calls_target(builder->process, caller->address);
    Pb__Frame *frame = append(builder, caller, 0, NULL);

    frame->function = arena_strdup(builder->arena, call);
    frame->layer = PB__LAYER__COMMUNICATION;
    if (target && !is_communication(builder, target) &&
        layer_at(builder, caller->instruction) == PB__LAYER__APPLICATION &&
        layer_at(builder, target) == PB__LAYER__APPLICATION)
        add_jumper(builder, target, calls_tail(builder->process, target, call),
                   caller);
}

static void add_replaced(struct builder *builder,
                         const struct raw_frame *callee,
                         const struct raw_frame *caller)
{
    struct process *process = builder->process;
    uint64_t target = calls_target(process, caller->address);

    if (!target || is_same_function(process, target, callee->instruction))
        return;
    if (!is_communication(builder, target) &&
        layer_at(builder, target) == PB__LAYER__APPLICATION)
        add_tail_caller(builder, target, callee, caller);
    else if (process_symbol(process, target))
        add_plain(builder, callee, target, target);
}

static uint64_t fingerprint(struct builder *builder,
                            const struct raw_frame *raw)
{
    uint8_t bytes[FINGERPRINT_BYTES];
    size_t size = memory_read(builder->memory, raw->sp, bytes, sizeof(bytes));

    return hash_bytes(hash_number(raw->saved, raw->address), bytes, size);
}

/* raw is an application's frame, and callee is part of MPI. */
static void add_boundary(struct builder *builder,
                         const struct raw_frame *callee,
                         const struct raw_frame *raw)
{
    size_t first = builder->reply->n_frames;
    uint64_t hash = fingerprint(builder, raw);

    add_replaced(builder, callee, raw);
    add_with_source(builder, raw, raw->address, raw->instruction);
    for (size_t i = first; i < builder->reply->n_frames; i++) {
        Pb__UnwoundFrame *frame = builder->reply->frames[i];

        if (frame->address == raw->address) {
            frame->has_fingerprint = true;
            frame->fingerprint = hash;
        }
    }
}

/* Stripping takes the name of the program's entry, which would then pass for
 * one of the application's functions. */
static void name_entry(struct builder *builder)
{
    Pb__UnwoundFrame **frames = builder->reply->frames;
    size_t count = builder->reply->n_frames;

    if (count >= 2 && !frames[count - 1]->frame->function &&
        text_equal(frames[count - 2]->frame->function, "__libc_start_main"))
        frames[count - 1]->frame->function =
            arena_strdup(builder->arena, "_start");
}

static void drop_middle(Pb__UnwindReply *reply)
{
    if (reply->n_frames <= FRAMES_MAX)
        return;
    for (size_t i = 0; i < OUTER_FRAMES; i++)
        reply->frames[INNER_FRAMES + i] =
            reply->frames[reply->n_frames - OUTER_FRAMES + i];
    reply->n_frames = FRAMES_MAX;
}

Pb__UnwindReply *frames_describe(struct process *process, struct memory *memory,
                                 const struct walk *walk, bool lines,
                                 struct arena *arena)
{
    struct builder builder = {process, memory, arena, lines,
                              codec_new(arena, &pb__unwind_reply__descriptor)};

    if (walk->call)
        add_call(&builder, walk->call, &walk->frames[0]);
    for (size_t i = 0; i < walk->count; i++) {
        const struct raw_frame *raw = &walk->frames[i];

        if (i >= INNER_FRAMES && walk->count - i > OUTER_FRAMES)
            continue;
        if (i > 0 && raw->instruction != raw->address &&
            layer_at(&builder, raw->instruction) == PB__LAYER__APPLICATION &&
            is_communication(&builder, raw[-1].instruction))
            add_boundary(&builder, raw - 1, raw);
        else
            add_with_source(&builder, raw, raw->address, raw->instruction);
    }
    name_entry(&builder);
    drop_middle(builder.reply);
    builder.reply->complete = walk->complete;
    return builder.reply;
}
