#include "agent/watch/sense.h"

#include "agent/network/network.h"

const struct sense *const all_senses[] = {
    &network_sense,
    NULL,
};
