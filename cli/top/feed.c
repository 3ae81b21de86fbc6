#include "cli/top/feed.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/caller.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/condition.h"

enum {
    TIMEOUT_MS = 5000,
    PAUSE_MS = 1000,
    /* A large or slow answer buys the daemon a longer rest. */
    PAUSE_FACTOR = 10,
    MAX_PAUSE_MS = 15000,
};

struct feed {
    struct config *config;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    json_t *question;
    bool turned; /* since the thread last read the question */
    bool stopping;
    bool has_news;
    json_t *answer;
    struct error failure;
};

json_t *feed_ask(const struct config *config, const json_t *question,
                 int timeout_ms, struct error *err)
{
    bool one = json_object_get(question, "id");
    json_t *first =
        caller_ask(config, one ? "show" : "jobs",
                   xcheck(json_deep_copy(question)), timeout_ms, err);
    const json_t *job = json_object_get(first, "job");
    json_t *activity;

    if (!one || !json_is_object(first))
        return first;
    activity = caller_ask(
        config, "activity",
        xcheck(json_pack("{sO? sO? sO?}", "id", json_object_get(job, "id"),
                         "owner", json_object_get(job, "uid"), "attempt",
                         json_object_get(job, "attempt"))),
        timeout_ms, err);
    if (activity)
        return xcheck(
            json_pack("{so so}", "report", first, "activity", activity));
    json_decref(first);
    return NULL;
}

static void release(struct feed *feed)
{
    pthread_cond_destroy(&feed->changed);
    pthread_mutex_destroy(&feed->lock);
    config_destroy(feed->config);
    json_decref(feed->question);
    json_decref(feed->answer);
    free(feed);
}

/* Call each of these two with the lock held. */

static void rest(struct feed *feed, int64_t pause_ms)
{
    int64_t until_ms = clock_now_ms() + pause_ms;

    while (!feed->turned && !feed->stopping &&
           condition_wait(&feed->changed, &feed->lock, until_ms))
        continue;
}

/* Returns for how long to rest. */
static int64_t fetch(struct feed *feed)
{
    json_t *question = xcheck(json_deep_copy(feed->question));
    int64_t began_ms = clock_now_ms();
    struct error failure = {""};
    json_t *answer;

    feed->turned = false;
    pthread_mutex_unlock(&feed->lock);
    answer = feed_ask(feed->config, question, TIMEOUT_MS, &failure);
    json_decref(question);
    pthread_mutex_lock(&feed->lock);
    json_decref(feed->answer);
    feed->answer = answer;
    feed->failure = failure;
    feed->has_news = !feed->turned;
    if (!answer)
        return PAUSE_MS;
    return MIN(PAUSE_MS + PAUSE_FACTOR * (clock_now_ms() - began_ms),
               MAX_PAUSE_MS);
}

static void *work(void *argument)
{
    struct feed *feed = argument;

    pthread_mutex_lock(&feed->lock);
    while (!feed->stopping)
        rest(feed, fetch(feed));
    pthread_mutex_unlock(&feed->lock);
    release(feed);
    return NULL;
}

struct feed *feed_create(struct config *config, const json_t *question,
                         struct error *err)
{
    struct feed *feed = xcalloc(1, sizeof(*feed));
    sigset_t all, before;
    pthread_t thread;
    int code;

    feed->config = config;
    feed->question = xcheck(json_deep_copy(question));
    pthread_mutex_init(&feed->lock, NULL);
    condition_init(&feed->changed);
    /* Signals' handlers use the terminal, which is the main thread's. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    code = pthread_create(&thread, NULL, work, feed);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0) {
        pthread_detach(thread);
        return feed;
    }
    error_set(err, "starting a thread: %s", strerror(code));
    release(feed);
    return NULL;
}

void feed_destroy(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->stopping = true;
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

void feed_turn_to(struct feed *feed, const json_t *question)
{
    pthread_mutex_lock(&feed->lock);
    json_decref(feed->question);
    feed->question = xcheck(json_deep_copy(question));
    feed->turned = true;
    feed->has_news = false;
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

bool feed_take(struct feed *feed, json_t **answer, struct error *err)
{
    bool has_news;

    pthread_mutex_lock(&feed->lock);
    has_news = feed->has_news;
    if (has_news) {
        *answer = feed->answer;
        *err = feed->failure;
        feed->answer = NULL;
    }
    feed->has_news = false;
    pthread_mutex_unlock(&feed->lock);
    return has_news;
}
