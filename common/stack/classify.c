#include "common/stack/classify.h"

#include <stdio.h>

#include "common/base/text.h"
#include "common/stack/torch.h"

/* Copying and locking show within this many frames of the innermost. */
#define LEAF_DEPTH 4

/* A scan turns up return addresses of calls that are long over, so a guessed
 * frame never counts as communication. */
static bool is_named(const Pb__Frame *frame)
{
    char call[NAMES_CALL_SIZE];

    return !frame->guessed && names_call(frame->function, call);
}

static bool is_communication(const Pb__Frame *frame)
{
    return is_named(frame) ||
           (!frame->guessed && frame->layer == PB__LAYER__COMMUNICATION);
}

static bool is_application(const Pb__Frame *frame)
{
    return frame->layer == PB__LAYER__APPLICATION &&
           names_function_role(frame->function) != FUNCTION_STARTS;
}

static bool is_not_system(const Pb__Frame *frame)
{
    return frame->layer != PB__LAYER__SYSTEM;
}

static bool is_signal(const Pb__Frame *frame)
{
    return frame->signal;
}

static bool is_outside_call(const Pb__Frame *frame)
{
    return is_not_system(frame) && !is_communication(frame);
}

/* The first frame in [start, end) that passes test, or end. */
static size_t find(Pb__Frame *const *frames, size_t start, size_t end,
                   bool (*test)(const Pb__Frame *))
{
    while (start < end && !test(frames[start]))
        start++;
    return start;
}

static enum stack_place place_outside(Pb__Frame *const *frames, size_t end)
{
    size_t leaf = find(frames, 0, end, is_not_system);

    if (leaf < end && frames[leaf]->layer == PB__LAYER__THREADING)
        return PLACE_THREADING;
    if (find(frames, 0, end, is_application) == end)
        return leaf < end ? PLACE_HELPER : PLACE_SYSTEM;
    return frames[leaf]->layer == PB__LAYER__ACCELERATOR ? PLACE_ACCELERATOR
                                                         : PLACE_APPLICATION;
}

/* Finds the innermost call, as error handlers enter MPI again. Bindings, tools
 * and MPI itself stack names on it, and the outermost is the application's.
 * Returns the innermost frame that is surely MPI's, or end if in no call. */
static size_t find_call(Pb__Frame *const *frames, size_t end,
                        struct stack_class *class)
{
    size_t named = find(frames, 0, end, is_named);
    size_t entry = named < end ? named : find(frames, 0, end, is_communication);
    size_t caller = find(frames, entry, end, is_outside_call);

    /* Without a name or a caller, this is one of MPI's own threads. */
    if (entry == end || (named == end && caller == end))
        return end;
    class->boundary = caller;
    while (!is_communication(frames[class->boundary - 1]))
        class->boundary--;
    /* An application may also drive a transport by itself. */
    if (class->boundary == end ||
        (named == end &&
         names_is_transport(frames[class->boundary - 1]->module)))
        return end;
    for (size_t i = named; i < class->boundary; i++) {
        char call[NAMES_CALL_SIZE];

        if (!frames[i]->guessed && names_call(frames[i]->function, call))
            snprintf(class->call, sizeof(class->call), "%s", call);
    }
    if (class->call[0] && names_call_class(class->call) == CALL_LOCAL)
        return end;
    return entry;
}

static bool module_among(const char *module, Pb__Frame *const *frames,
                         size_t start, size_t end)
{
    for (size_t i = start; i < end; i++) {
        if (text_equal(module, frames[i]->module))
            return true;
    }
    return false;
}

/* The outermost frame of a callback, or entry if there is none. A module that
 * holds the entry itself is a static MPI or a wrapper, and no callback. */
static size_t find_callback(Pb__Frame *const *frames, size_t entry,
                            size_t boundary, size_t end)
{
    for (size_t i = entry; i-- > 0;) {
        if (frames[i]->layer == PB__LAYER__APPLICATION &&
            !text_equal(frames[i]->module, frames[entry]->module) &&
            module_among(frames[i]->module, frames, boundary, end))
            return i;
    }
    return entry;
}

static void classify_call(Pb__Frame *const *frames, size_t entry, size_t end,
                          struct stack_class *class)
{
    size_t callback = find_callback(frames, entry, class->boundary, end);
    const Pb__Frame *leaf = frames[find(frames, 0, entry, is_not_system)];

    if (callback < entry)
        class->place = PLACE_CALLBACK;
    else if (leaf->layer == PB__LAYER__APPLICATION &&
             !text_equal(leaf->module, frames[entry]->module) &&
             !names_call_only_moves(class->call))
        class->place = PLACE_FOREIGN;
    else
        class->place = PLACE_CALL;
    for (size_t i = 0; i < entry && !class->transport; i++) {
        if (names_is_transport(frames[i]->module))
            class->transport = frames[i]->module;
    }
    if (!class->transport && class->place != PLACE_CALLBACK &&
        leaf->layer == PB__LAYER__APPLICATION &&
        !module_among(leaf->module, frames, class->boundary, end))
        class->transport = leaf->module;
    for (size_t i = callback < entry ? callback + 1 : 0; i < class->boundary;
         i++)
        frames[i]->layer = PB__LAYER__COMMUNICATION;
}

static bool is_torch_wait(const Pb__Frame *frame)
{
    return !frame->guessed && torch_call(frame->function);
}

static bool is_torch_poller(const Pb__Frame *frame)
{
    return !frame->guessed && torch_is_poller(frame->function);
}

static bool is_beyond_torch(const Pb__Frame *frame)
{
    return is_application(frame) && !torch_is_library(frame->module);
}

static bool is_accelerator(const Pb__Frame *frame)
{
    return frame->layer == PB__LAYER__ACCELERATOR;
}

/* PyTorch has its waits, its threads and its arithmetic in one library, so
 * layers tell nothing of it. class has the place that they gave. */
static void classify_torch(Pb__Frame *const *frames, size_t end,
                           struct stack_class *class)
{
    size_t wait = find(frames, 0, end, is_torch_wait);
    size_t beyond = find(frames, 0, end, is_beyond_torch);

    if (wait + 1 < end && wait < beyond) {
        const char *call = torch_call(frames[wait]->function);
        bool polls = torch_call_class(call) == CALL_POLL;

        if (!polls && find(frames, 0, wait, is_accelerator) < wait)
            return;
        snprintf(class->call, sizeof(class->call), "%s", call);
        class->place = PLACE_CALL;
        class->boundary = wait + 1;
        class->sleeps = !polls;
        for (size_t i = 0; i <= wait; i++)
            frames[i]->layer = PB__LAYER__COMMUNICATION;
    } else if (beyond == end && find(frames, 0, end, is_torch_poller) < end) {
        class->place = PLACE_HELPER;
    } else if (beyond == end && class->place == PLACE_APPLICATION) {
        /* One of its own threads, which is at work whenever it runs. */
        class->place = PLACE_SYSTEM;
    }
}

struct stack_class stack_classify(Pb__Frame *const *frames, size_t count)
{
    size_t end = find(frames, 0, count, is_signal);
    struct stack_class class = {.in_handler = end < count};
    size_t entry = find_call(frames, end, &class);

    for (size_t i = 0; i < end && i < LEAF_DEPTH; i++) {
        enum function_role role = names_function_role(frames[i]->function);

        class.copies |= role == FUNCTION_COPIES && !frames[i]->guessed;
        class.locks |= role == FUNCTION_LOCKS && !frames[i]->guessed;
        class.spins |= role == FUNCTION_SPINS && !frames[i]->guessed;
    }
    class.locks |= class.spins;
    if (entry < end) {
        classify_call(frames, entry, end, &class);
    } else {
        class.place = place_outside(frames, end);
        class.call[0] = '\0';
        classify_torch(frames, end, &class);
    }
    return class;
}
