/* verbs.h - the daemon's side of `jobpulse alert` and `jobpulse silence`. */
#ifndef DAEMON_ALERTS_VERBS_H
#define DAEMON_ALERTS_VERBS_H

#include "daemon/service/queries.h"

/* Takes "name", or nothing for all web hooks. */
query_fn verbs_alert_test;

/* Takes matchers, "for_ms" and "comment". Answers with the silence. */
query_fn verbs_silence_add;

query_fn verbs_silence_list;

/* Takes "id". */
query_fn verbs_silence_remove;

#endif
