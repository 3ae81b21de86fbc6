#include "agent/steps/tale.h"

#include "common/phase.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

static Pb__Phase as_message(const struct teller *teller,
                            const struct diary_phase *phase)
{
    Pb__Phase message = PB__PHASE__INIT;

    message.name = (char *)phase->name;
    message.elapsed_ms = phase->elapsed_ms;
    message.limit_ms = phase->limit_ms;
    message.abandoned = teller->gone;
    return message;
}

/* The rank's most telling phase, or one without a name. */
static Pb__Phase phase_of(const struct teller *teller)
{
    Pb__Phase best = PB__PHASE__INIT;

    for (size_t i = 0; i < JOBPULSE_PHASES_; i++) {
        const struct diary_phase *phase = &teller->diary->phases[i];
        Pb__Phase each = as_message(teller, phase);

        if (phase->serial && (!best.name || !phase_outranks(&best, &each)))
            best = each;
    }
    return best;
}

static Pb__Phase *tell_phase(const struct teller *tellers, size_t count,
                             struct arena *arena)
{
    Pb__Phase *phases = arena_alloc(arena, count, sizeof(*phases));
    Pb__Phase *best = NULL;
    struct rankset ranks = {0};

    for (size_t i = 0; i < count; i++) {
        phases[i] = phase_of(&tellers[i]);
        if (phases[i].name && (!best || phase_outranks(&phases[i], best)))
            best = &phases[i];
    }
    if (!best)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (phases[i].name && phase_is_like(&phases[i], best))
            rankset_add(&ranks, tellers[i].rank);
    }
    best->name = arena_strdup(arena, best->name);
    best->ranks = rankset_text(&ranks, arena);
    rankset_clear(&ranks);
    return best;
}

Pb__Steps *tale_tell(const struct teller *tellers, size_t count,
                     struct arena *arena)
{
    Pb__Steps *steps = codec_new(arena, &pb__steps__descriptor);

    for (size_t i = 0; i < count; i++) {
        const struct diary *diary = tellers[i].diary;

        steps->done |= diary->done;
        if (diary->changes == 0)
            continue;
        if (!steps->has_step || diary->step > steps->step)
            steps->step = diary->step;
        steps->has_step = true;
        steps->stepping |= !tellers[i].gone;
    }
    steps->phase = tell_phase(tellers, count, arena);
    return steps;
}
