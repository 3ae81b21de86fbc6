/* exit.h - what the exit of a rank of PyTorch means. Pure. */
#ifndef AGENT_PYTHON_EXIT_H
#define AGENT_PYTHON_EXIT_H

#include "agent/death/autopsy.h"

/* Corrects an autopsy that took the rank for one of MPI's. */
void exit_review_torch(const struct life *life, struct autopsy *autopsy);

#endif
