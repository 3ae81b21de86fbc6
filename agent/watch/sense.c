#include "agent/watch/sense.h"

#include "agent/files/files.h"
#include "agent/network/network.h"
#include "agent/storage/storage.h"

const struct sense *const all_senses[] = {
    &network_sense,
    &storage_sense,
    &files_sense,
    NULL,
};
