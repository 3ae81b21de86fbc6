#include "agent/watch/sense.h"

#include "agent/balance/balance.h"
#include "agent/calls/account.h"
#include "agent/calls/pace.h"
#include "agent/death/deaths.h"
#include "agent/files/files.h"
#include "agent/network/network.h"
#include "agent/pmix/pmix.h"
#include "agent/steps/steps.h"
#include "agent/storage/storage.h"

const struct sense *const all_senses[] = {
    &steps_sense, /* first, as it adds to the progress */
    &pace_sense,    &account_sense, &network_sense, &storage_sense,
    &balance_sense, &files_sense,   &deaths_sense, /* last, so that its ages are
                                                      fresh */
    &pmix_sense,    NULL,
};
