/* torchrun.h - the identity of a rank of PyTorch. Pure. */
#ifndef AGENT_TORCHRUN_H
#define AGENT_TORCHRUN_H

#include "agent/discover/identity.h"

/* Whether torchrun set these variables. Others, such as a batch script, may set
 * the ones that PyTorch reads. */
bool torchrun_is_launcher(const struct strings *environment);

/* Whether environment has what PyTorch needs to join a group. */
bool torchrun_identity(const struct strings *environment,
                       struct identity *identity);

/* Whether world is the name in such an identity. */
bool torchrun_is_world(const char *world);

#endif
