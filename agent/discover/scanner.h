/* scanner.h - a thread that takes the census again and again. */
#ifndef AGENT_SCANNER_H
#define AGENT_SCANNER_H

#include "agent/discover/census.h"
#include "common/base/mailbox.h"

struct scanner;

struct scanner_owner {
    struct mailbox *mailbox;
    /* On the event loop. result lives until the call returns. */
    void (*on_result)(void *owner, const struct census_result *result);
    void *owner;
};

/* Takes over census. Returns NULL with errno set on failure. */
struct scanner *scanner_start(struct census *census, int64_t interval_ms,
                              const struct scanner_owner *owner);

/* Asks for a look now. Copies lead. Any thread may call it. */
void scanner_prompt(struct scanner *scanner, const struct lead *lead);

/* Waits for the scan under way, whose result may still come. Accepts NULL. */
void scanner_stop(struct scanner *scanner);

#endif
