#include "agent/unwind/walk.h"

#include "agent/unwind/scan.h"
#include "common/base/hash.h"

enum {
    MAX_STEPS = 1 << 18,
    /* Signal frames may lead anywhere, and so in a circle. */
    MAX_SIGNALS = 64,
    SCAN_BUDGET = 1 << 21 /* words: twice the usual limit of a stack */
};

static struct raw_frame frame_at(const struct cursor *cursor, bool guessed)
{
    struct raw_frame frame = {
        .address = cursor->registers.pc,
        .instruction = cursor_instruction(cursor),
        .sp = cursor_sp(cursor),
        .saved = HASH_START,
        .guessed = guessed,
        .signal = cursor_at_signal(cursor),
    };

    if (frame.signal)
        frame.instruction = frame.address;
    for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
        if (arch.callee_saved >> i & 1 && registers_has(&cursor->registers, i))
            frame.saved = hash_number(frame.saved, cursor->registers.value[i]);
    }
    return frame;
}

struct walk walk_stack(struct cursor cursor, struct arena *arena)
{
    struct walk walk = {0};
    int64_t budget = SCAN_BUDGET;
    size_t doubtful = 0;
    size_t signals = 0;

    while (walk.count < MAX_STEPS && signals < MAX_SIGNALS) {
        struct raw_frame frame = frame_at(&cursor, doubtful > 0);
        enum step step = cursor_step(&cursor);

        ARENA_APPEND(arena, walk.frames, walk.count, frame);
        doubtful -= frame.guessed;
        signals += frame.signal;
        if (step == STEP_MADE)
            continue;
        walk.complete = step == STEP_ROOT;
        if (walk.complete)
            break;
        if (step == STEP_BROKEN ||
            !process_rules(cursor.process, frame.instruction))
            walk.puzzled = true;
        if (!scan_for_caller(&cursor, &doubtful, &budget))
            break;
        /* A sure link to a frame that may be dead proves nothing. Nor does one
         * that contradicts the rules: the thread has moved on since the copy.
         */
        if (doubtful == 0 && (frame.guessed || step == STEP_BROKEN))
            doubtful = 1;
    }
    walk.puzzled = walk.puzzled || !walk.complete;
    return walk;
}
