/* upkeep.h - applies the retention settings on the store's thread, one small
 * step at a time, and keeps the searcher ready for questions. */
#ifndef DAEMON_UPKEEP_H
#define DAEMON_UPKEEP_H

#include "common/config/config.h"
#include "daemon/recorder.h"

/* Start with all zero. It must outlive the recorder. */
struct upkeep {
    int64_t due_ms;
    int64_t prepare_ms;
    bool busy;
    bool failing;
};

void upkeep_tick(struct upkeep *upkeep, struct recorder *recorder,
                 struct recorder *searcher,
                 const struct retention_config *config, int64_t now_ms);

#endif
