#include "agent/python/transcript.h"

#include <jansson.h>

#include "agent/worker/reply.h"
#include "common/base/text.h"
#include "common/stack/script.h"
#include "common/wire/codec.h"

#define OUTER_FRAMES (TRANSCRIPT_MAX_DEPTH / 3)

static char *read_text(const json_t *object, const char *key,
                       struct arena *arena)
{
    char *text =
        arena_strdup(arena, json_string_value(json_object_get(object, key)));

    reply_cut(text, REPLY_MAX_NAME_BYTES);
    return text;
}

/* 0 unless it is there, and in range. */
static uint32_t read_number(const json_t *object, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(object, key));

    return number > 0 && number <= INT32_MAX ? (uint32_t)number : 0;
}

static Pb__ScriptThread *read_thread(const json_t *json, uint32_t tid,
                                     struct arena *arena)
{
    Pb__ScriptThread *thread = codec_new(arena, &pb__script_thread__descriptor);
    const json_t *frames = json_object_get(json, "frames");
    size_t depth = json_array_size(frames);

    thread->tid = tid;
    for (size_t i = 0; i < depth; i++) {
        const json_t *entry = json_array_get(frames, i);
        Pb__Frame *frame;

        if (i >= TRANSCRIPT_MAX_DEPTH - OUTER_FRAMES &&
            depth - i > OUTER_FRAMES)
            continue;
        frame = codec_new(arena, &pb__frame__descriptor);
        frame->function = read_text(entry, "name", arena);
        frame->file = read_text(entry, "filename", arena);
        frame->line = read_number(entry, "line");
        if (frame->function && frame->file)
            ARENA_APPEND(arena, thread->frames, thread->n_frames, frame);
    }
    return thread;
}

/* Threads have no id before Python 3.11, and another one in a container. They
 * have no name in some versions. The oldest comes last. */
static const json_t *find_main(const json_t *threads, uint32_t pid)
{
    const json_t *thread = NULL;
    const char *name = NULL;

    for (size_t i = 0; i < json_array_size(threads); i++) {
        thread = json_array_get(threads, i);
        name = json_string_value(json_object_get(thread, "thread_name"));
        if (read_number(thread, "os_thread_id") == pid ||
            text_equal(name, "MainThread"))
            return thread;
    }
    return name ? NULL : thread;
}

bool transcript_read(const char *text, size_t size, Pb__Script *script,
                     struct arena *arena)
{
    json_t *threads = json_loadb(text, size, 0, NULL);
    const json_t *first = find_main(threads, script->pid);
    bool is_dump = json_is_array(threads);
    size_t room = TRANSCRIPT_MAX_FRAMES - TRANSCRIPT_MAX_DEPTH;

    if (first)
        ARENA_APPEND(arena, script->threads, script->n_threads,
                     read_thread(first, script->pid, arena));
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *json = json_array_get(threads, i);
        uint32_t tid = read_number(json, "os_thread_id");
        Pb__ScriptThread *thread;

        if (json == first || !tid)
            continue;
        thread = read_thread(json, tid, arena);
        if (thread->n_frames == 0 || thread->n_frames > room)
            continue;
        room -= thread->n_frames;
        ARENA_APPEND(arena, script->threads, script->n_threads, thread);
    }
    json_decref(threads);
    return is_dump;
}

static bool validate_frame(Pb__Frame *frame)
{
    Pb__Frame plain = PB__FRAME__INIT;

    reply_cut(frame->function, REPLY_MAX_NAME_BYTES);
    reply_cut(frame->file, REPLY_MAX_NAME_BYTES);
    plain.function = frame->function;
    plain.file = frame->file;
    plain.line = frame->line;
    plain.layer = script_is_library(frame->file) ? PB__LAYER__SYSTEM
                                                 : PB__LAYER__APPLICATION;
    plain.has_python = true;
    plain.python = true;
    *frame = plain;
    return frame->function && frame->file;
}

bool transcript_validate(Pb__Script *script)
{
    size_t total = 0;

    reply_cut(script->error, REPLY_MAX_NAME_BYTES);
    for (size_t i = 0; i < script->n_threads; i++) {
        const Pb__ScriptThread *thread = script->threads[i];

        total += thread->n_frames;
        if (thread->n_frames > TRANSCRIPT_MAX_DEPTH)
            return false;
        for (size_t j = 0; j < thread->n_frames; j++) {
            if (!validate_frame(thread->frames[j]))
                return false;
        }
    }
    return total <= TRANSCRIPT_MAX_FRAMES &&
           script->n_threads <= TRANSCRIPT_MAX_FRAMES;
}
