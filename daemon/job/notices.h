/* notices.h - the sentences that tell a job's owner what is not watched or not
 * kept. The caller frees each result. */
#ifndef DAEMON_NOTICES_H
#define DAEMON_NOTICES_H

#include "common/config/config.h"
#include "common/rankset.h"

char *notices_unseen_ranks(const struct rankset *seen, uint32_t size);
char *notices_no_ranks(const char *launcher);
char *notices_proc_rung(const struct config *config);
char *notices_store_failed(const char *cause);

char *notices_untraced_kills(void);

/* Of the agents that `jobpulse run` starts in a Slurm allocation. */
char *notices_no_ranks_anywhere(const char *launcher);
char *notices_no_step(const char *complaint);
char *notices_outpost_lost(const char *node);

#endif
