#include "common/phase.h"

#include "common/base/text.h"

bool phase_is_overrun(const Pb__Phase *phase)
{
    return phase->limit_ms > 0 && phase->elapsed_ms > phase->limit_ms;
}

bool phase_shelters(const Pb__Phase *phase)
{
    return phase && !phase->abandoned && !phase_is_overrun(phase);
}

static int weight(const Pb__Phase *phase)
{
    return phase_shelters(phase) + !phase->abandoned;
}

bool phase_outranks(const Pb__Phase *phase, const Pb__Phase *other)
{
    if (weight(phase) != weight(other))
        return weight(phase) > weight(other);
    return phase->elapsed_ms < other->elapsed_ms;
}

bool phase_is_like(const Pb__Phase *phase, const Pb__Phase *other)
{
    return weight(phase) == weight(other) &&
           text_equal(phase->name, other->name);
}
