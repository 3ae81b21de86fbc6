#include "agent/discover/scanner.h"

#include <stdlib.h>

#include "agent/bell.h"
#include "common/base/clock.h"

/* Scans come quickly while a job starts, and slow down to the interval. */
#define FIRST_PAUSE_MS 20

struct scanner {
    struct census *census;
    int64_t interval_ms;
    struct scanner_owner owner;
    pthread_t thread;
    struct bell stop;
};

struct letter {
    struct scanner_owner owner;
    struct census_result *result;
};

static void deliver(void *argument)
{
    struct letter *letter = argument;

    letter->owner.on_result(letter->owner.owner, letter->result);
    arena_destroy(letter->result->arena);
}

static void *scanner_main(void *argument)
{
    struct scanner *scanner = argument;
    int64_t pause_ms = FIRST_PAUSE_MS;

    do {
        struct census_result *result =
            census_scan(scanner->census, clock_now_ms());

        if (result) {
            struct letter letter = {scanner->owner, result};

            mailbox_post(scanner->owner.mailbox, deliver,
                         arena_copy(result->arena, &letter, sizeof(letter)));
        }
        pause_ms += pause_ms / 8;
        if (pause_ms > scanner->interval_ms)
            pause_ms = scanner->interval_ms;
    } while (!bell_wait(&scanner->stop, clock_now_ms() + pause_ms));
    return NULL;
}

static void scanner_free(struct scanner *scanner)
{
    census_destroy(scanner->census);
    bell_destroy(&scanner->stop);
    free(scanner);
}

struct scanner *scanner_start(struct census *census, int64_t interval_ms,
                              const struct scanner_owner *owner)
{
    struct scanner *scanner = xcalloc(1, sizeof(*scanner));

    scanner->census = census;
    scanner->interval_ms = interval_ms;
    scanner->owner = *owner;
    bell_init(&scanner->stop);
    if (bell_start_thread(&scanner->thread, scanner_main, scanner) == 0)
        return scanner;
    scanner_free(scanner);
    return NULL;
}

void scanner_stop(struct scanner *scanner)
{
    if (!scanner)
        return;
    bell_ring(&scanner->stop);
    pthread_join(scanner->thread, NULL);
    scanner_free(scanner);
}
