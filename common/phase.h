/* phase.h - which of the phases that ranks have declared speaks for them all.
 */
#ifndef COMMON_PHASE_H
#define COMMON_PHASE_H

#include <stdbool.h>

#include "wire.pb-c.h"

bool phase_is_overrun(const Pb__Phase *phase);

/* Whether its world is to be left alone. Accepts NULL. */
bool phase_shelters(const Pb__Phase *phase);

/* One that shelters comes first, and one that is abandoned last. Among equals
 * it is the younger, which is the inner of two that nest. */
bool phase_outranks(const Pb__Phase *phase, const Pb__Phase *other);

/* Whether their ranks can be listed together. */
bool phase_is_like(const Pb__Phase *phase, const Pb__Phase *other);

#endif
