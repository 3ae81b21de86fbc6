#include "daemon/service/verbs/stacks.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "daemon/job/dump.h"
#include "daemon/job/jobkey.h"
#include "daemon/service/verbs/lookup.h"

enum {
    REST_MS = 2000,
    MAX_WAITING_OF_USER = 4,
    MAX_WAITING_OF_ADMIN = 64,
};

struct waiter {
    struct query *query;
    struct waiter *next;
};

/* A job that is being dumped, or that rests. */
struct subject {
    Pb__JobKey key;
    struct dump *dump; /* NULL while it rests */
    bool each_thread;  /* is in that dump */
    int64_t rested_ms;
    struct waiter *waiters;
    struct subject *next;
};

struct stacks {
    struct service *service;
    struct subject *subjects;
};

struct stacks *stacks_create(struct service *service)
{
    struct stacks *stacks = xcalloc(1, sizeof(*stacks));

    stacks->service = service;
    return stacks;
}

static bool wants_each_thread(const struct waiter *waiter)
{
    return field_flag(waiter->query->arguments, "each_thread");
}

/* With result, or else with failure. Those who want more than the result has
 * wait for the next. */
static void release_waiters(struct subject *subject, const json_t *result,
                            const struct query_failure *failure)
{
    for (struct waiter **link = &subject->waiters; *link;) {
        struct waiter *waiter = *link;

        if (!failure && !subject->each_thread && wants_each_thread(waiter)) {
            link = &waiter->next;
            continue;
        }
        *link = waiter->next;
        if (failure)
            query_refuse(waiter->query, failure->fault, "%s", failure->text);
        else
            query_answer(waiter->query, result);
        free(waiter);
    }
    dump_destroy(subject->dump);
    subject->dump = NULL;
}

static void free_subject(struct subject *subject, enum query_fault fault,
                         const char *why)
{
    release_waiters(subject, NULL, &(struct query_failure){fault, why});
    free(subject->key.id);
    free(subject);
}

void stacks_destroy(struct stacks *stacks)
{
    while (stacks->subjects) {
        struct subject *subject = stacks->subjects;

        stacks->subjects = subject->next;
        free_subject(subject, QUERY_UNAVAILABLE, "jobpulsed is stopping");
    }
    free(stacks);
}

static struct subject *find(const struct stacks *stacks, const Pb__JobKey *key)
{
    struct subject *each = stacks->subjects;

    while (each && !jobkey_equal(&each->key, key))
        each = each->next;
    return each;
}

static size_t count_waiting(const struct stacks *stacks, uint32_t uid)
{
    size_t count = 0;

    for (struct subject *each = stacks->subjects; each; each = each->next) {
        for (struct waiter *one = each->waiters; one; one = one->next)
            count += one->query->uid == uid;
    }
    return count;
}

void stacks_query(struct query *query)
{
    struct stacks *stacks = query->service->stacks;
    int most = query->admin ? MAX_WAITING_OF_ADMIN : MAX_WAITING_OF_USER;
    struct subject *subject;
    struct waiter *waiter;
    Pb__JobKey key;

    if (count_waiting(stacks, query->uid) >= (size_t)most) {
        query_refuse(query, QUERY_TOO_MANY,
                     "you are waiting for %d dumps already; try again when one "
                     "is done",
                     most);
        return;
    }
    if (!lookup_job(query, &key))
        return;
    subject = find(stacks, &key);
    if (!subject) {
        subject = xcalloc(1, sizeof(*subject));
        subject->key = jobkey_copy(&key);
        LL_PREPEND(stacks->subjects, subject);
    }
    waiter = xcalloc(1, sizeof(*waiter));
    waiter->query = query;
    LL_PREPEND(subject->waiters, waiter);
    stacks_tick(stacks, clock_now_ms());
}

void stacks_overhear(struct stacks *stacks, const char *node,
                     const ProtobufCMessage *message)
{
    const Pb__Report *report = MESSAGE_AS(message, Report, report);
    struct subject *subject =
        report && report->has_round ? find(stacks, report->job) : NULL;

    if (subject && subject->dump && dump_take(subject->dump, node, report))
        stacks_tick(stacks, clock_now_ms());
}

static void ask(void *peers, const char *node, const Pb__Round *round)
{
    peers_send(peers, node, &round->base);
}

/* Returns false once the subject can be forgotten. */
static bool advance(struct service *service, struct subject *subject,
                    int64_t now_ms)
{
    const struct job *job = jobs_find(service->jobs, &subject->key);
    json_t *result;

    if (!job || job_has_ended(job))
        return false;
    if (now_ms < subject->rested_ms)
        return true;
    if (!subject->waiters)
        return false;
    if (!subject->dump) {
        subject->each_thread = false;
        for (struct waiter *one = subject->waiters; one; one = one->next)
            subject->each_thread |= wants_each_thread(one);
        subject->dump = dump_begin(job, subject->each_thread, now_ms);
    }
    if (!dump_pursue(subject->dump, job, now_ms, ask, service->peers))
        return true;
    result = dump_result(subject->dump);
    release_waiters(subject, result, NULL);
    json_decref(result);
    subject->rested_ms = now_ms + REST_MS;
    return true;
}

void stacks_tick(struct stacks *stacks, int64_t now_ms)
{
    for (struct subject **link = &stacks->subjects; *link;) {
        struct subject *subject = *link;

        if (advance(stacks->service, subject, now_ms)) {
            link = &subject->next;
            continue;
        }
        *link = subject->next;
        free_subject(subject, QUERY_TOO_LATE,
                     "the job has ended; 'jobpulse show' has the "
                     "stacks of its incidents");
    }
}
