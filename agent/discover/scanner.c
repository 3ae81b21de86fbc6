#include "agent/discover/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "agent/bell.h"
#include "agent/proc/footprint.h"
#include "common/base/clock.h"

/* Scans come quickly while a job starts, and slow down to the interval. */
#define FIRST_PAUSE_MS 20
#define IDLE_FACTOR 2

/* Further prompts are left to the next scan. */
#define MAX_PROMPTS 256

struct orders {
    struct lead leads[MAX_PROMPTS];
    size_t lead_count;
    bool stop;
};

struct scanner {
    struct census *census;
    int64_t interval_ms;
    struct scanner_owner owner;
    pthread_t thread;
    struct bell bell;
    pthread_mutex_t lock;
    struct orders orders; /* under lock */
};

struct letter {
    struct scanner_owner owner;
    struct census_result *result;
};

static void deliver(void *argument)
{
    struct letter *letter = argument;

    letter->owner.on_result(letter->owner.owner, letter->result);
    census_result_destroy(letter->result);
}

/* Accepts NULL. */
static void post(struct scanner *scanner, struct census_result *result)
{
    struct letter letter = {scanner->owner, result};

    if (result)
        mailbox_post(scanner->owner.mailbox, deliver,
                     arena_copy(result->arena, &letter, sizeof(letter)));
}

/* Returns whether to go on. */
static bool follow_orders(struct scanner *scanner)
{
    struct orders orders;

    pthread_mutex_lock(&scanner->lock);
    orders = scanner->orders;
    scanner->orders.lead_count = 0;
    pthread_mutex_unlock(&scanner->lock);
    if (orders.lead_count > 0)
        post(scanner, census_check(scanner->census, orders.leads,
                                   orders.lead_count, clock_now_ms()));
    for (size_t i = 0; i < orders.lead_count; i++)
        free(orders.leads[i].remains.bytes);
    return !orders.stop;
}

static void *scanner_main(void *argument)
{
    struct scanner *scanner = argument;
    int64_t pause_ms = FIRST_PAUSE_MS;
    int64_t due_ms = 0;

    bell_hasten_thread();
    while (follow_orders(scanner)) {
        if (clock_now_ms() >= due_ms) {
            post(scanner, census_scan(scanner->census, clock_now_ms()));
            pause_ms += pause_ms / 8;
            if (pause_ms > scanner->interval_ms)
                pause_ms = scanner->interval_ms;
            due_ms =
                clock_now_ms() +
                pause_ms * (census_is_idle(scanner->census) ? IDLE_FACTOR : 1);
        }
        /* Here, as this thread alone wakes on an idle node too. */
        if (pause_ms == scanner->interval_ms &&
            footprint_is_due(clock_now_ms()))
            footprint_trim();
        bell_wait(&scanner->bell, due_ms);
    }
    return NULL;
}

static void scanner_free(struct scanner *scanner)
{
    census_destroy(scanner->census);
    bell_destroy(&scanner->bell);
    pthread_mutex_destroy(&scanner->lock);
    free(scanner);
}

struct scanner *scanner_start(struct census *census, int64_t interval_ms,
                              const struct scanner_owner *owner)
{
    struct scanner *scanner = xcalloc(1, sizeof(*scanner));

    scanner->census = census;
    scanner->interval_ms = interval_ms;
    scanner->owner = *owner;
    bell_init(&scanner->bell);
    pthread_mutex_init(&scanner->lock, NULL);
    if (bell_start_thread(&scanner->thread, scanner_main, scanner) == 0)
        return scanner;
    scanner_free(scanner);
    return NULL;
}

void scanner_prompt(struct scanner *scanner, const struct lead *lead)
{
    struct orders *orders = &scanner->orders;

    pthread_mutex_lock(&scanner->lock);
    if (orders->lead_count < MAX_PROMPTS) {
        struct lead *copy = &orders->leads[orders->lead_count++];
        size_t size = lead->remains.size;

        *copy = *lead;
        /* Memory need not end with a terminator. */
        if (size > 0)
            copy->remains.bytes = memcpy(xcalloc(++copy->remains.size, 1),
                                         lead->remains.bytes, size);
    }
    pthread_mutex_unlock(&scanner->lock);
    bell_ring(&scanner->bell);
}

void scanner_stop(struct scanner *scanner)
{
    if (!scanner)
        return;
    pthread_mutex_lock(&scanner->lock);
    scanner->orders.stop = true;
    pthread_mutex_unlock(&scanner->lock);
    bell_ring(&scanner->bell);
    pthread_join(scanner->thread, NULL);
    scanner_free(scanner);
}
