#include "cli/run/console.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/descriptors.h"
#include "common/base/clock.h"
#include "common/base/condition.h"
#include "common/base/text.h"

#define MAX_QUEUED 256

struct console {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t writer;
    bool started;
    bool closing;
    bool abandoned; /* to the writer, which is stuck and must free it */
    char *queue[MAX_QUEUED]; /* a ring; a text stays until it is written */
    size_t first, count;
};

struct console *console_create(void)
{
    struct console *console = xcalloc(1, sizeof(*console));

    pthread_mutex_init(&console->lock, NULL);
    condition_init(&console->changed);
    return console;
}

static void release(struct console *console)
{
    for (size_t i = 0; i < console->count; i++)
        free(console->queue[(console->first + i) % MAX_QUEUED]);
    pthread_cond_destroy(&console->changed);
    pthread_mutex_destroy(&console->lock);
    free(console);
}

static void *write_queue(void *argument)
{
    struct console *console = argument;
    bool abandoned;

    pthread_mutex_lock(&console->lock);
    while (!console->abandoned && (console->count > 0 || !console->closing)) {
        char *text = console->queue[console->first];

        if (console->count == 0) {
            pthread_cond_wait(&console->changed, &console->lock);
            continue;
        }
        pthread_mutex_unlock(&console->lock);
        descriptors_write(STDERR_FILENO, text, strlen(text));
        free(text);
        pthread_mutex_lock(&console->lock);
        console->first = (console->first + 1) % MAX_QUEUED;
        console->count--;
        pthread_cond_broadcast(&console->changed);
    }
    abandoned = console->abandoned;
    pthread_mutex_unlock(&console->lock);
    if (abandoned)
        release(console);
    return NULL;
}

void console_write(struct console *console, char *text)
{
    if (!console->started)
        console->started =
            pthread_create(&console->writer, NULL, write_queue, console) == 0;
    if (!console->started) {
        /* At the limit on processes, a report is worth the risk of waiting. */
        descriptors_write(STDERR_FILENO, text, strlen(text));
        free(text);
        return;
    }
    pthread_mutex_lock(&console->lock);
    if (console->count < MAX_QUEUED)
        console->queue[(console->first + console->count++) % MAX_QUEUED] = text;
    else
        free(text);
    pthread_cond_broadcast(&console->changed);
    pthread_mutex_unlock(&console->lock);
}

void console_say(struct console *console, const char *format, ...)
{
    char line[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    console_write(console, xasprintf("jobpulse: %s\n", text_scrub(line)));
}

void console_destroy(struct console *console, int64_t timeout_ms)
{
    pthread_t writer = console->writer;
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    bool stuck;

    pthread_mutex_lock(&console->lock);
    console->closing = true;
    pthread_cond_broadcast(&console->changed);
    while (console->count > 0 &&
           condition_wait(&console->changed, &console->lock, deadline_ms))
        continue;
    stuck = console->abandoned = console->count > 0;
    pthread_mutex_unlock(&console->lock);
    if (stuck) {
        pthread_detach(writer);
        return;
    }
    if (console->started)
        pthread_join(writer, NULL);
    release(console);
}
