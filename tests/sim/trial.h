/* trial.h - plays one script through model agents and the real detector. */
#ifndef SIM_TRIAL_H
#define SIM_TRIAL_H

#include "tests/sim/referee.h"

/* Returns the referee's findings. */
struct referee trial_run(const struct script *script, struct dice *dice);

#endif
