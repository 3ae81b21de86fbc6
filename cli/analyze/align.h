/* align.h - makes stacks equal that differ only in how they were printed: cut
 * short by hand, or with and without lines. They would seem to be different
 * places. */
#ifndef CLI_ANALYZE_ALIGN_H
#define CLI_ANALYZE_ALIGN_H

#include "cli/analyze/roll.h"

/* Gives each process's posture the callers of the fullest stack that agrees. */
void align_stacks(struct roll *roll);

#endif
