#include "cli/analyze/excerpt.h"

#include "cli/analyze/gather/owner.h"

/* Excerpts are looked for in mails, which have few traces, and not in logs. */
#define MAX_EXCERPTED 256

static bool has_frame(const struct trace_thread *thread,
                      const struct frame *frame)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (thread->frames[i] == frame)
            return true;
    }
    return false;
}

/* As a reply quotes a few frames, or a debugger shows one again. */
static bool is_excerpt(const struct trace *part, const struct trace *whole)
{
    const struct trace_thread *few = part->threads;

    if (part->thread_count != 1 || part->signal || part->exception ||
        (part->copy == whole->copy && few->frame_count > 1))
        return false;
    for (size_t i = 0; i < whole->thread_count; i++) {
        const struct trace_thread *many = &whole->threads[i];
        size_t found = 0;

        while (many->frame_count > few->frame_count &&
               found < few->frame_count && has_frame(many, few->frames[found]))
            found++;
        if (found == few->frame_count)
            return true;
    }
    return false;
}

bool excerpt_is_in(const struct traces *traces, const struct trace *trace)
{
    for (size_t i = 0; traces->count <= MAX_EXCERPTED && i < traces->count;
         i++) {
        if (is_excerpt(trace, traces->items[i]) &&
            !owner_differs(&trace->owner, &traces->items[i]->owner))
            return true;
    }
    return false;
}
