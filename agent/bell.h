/* bell.h - starts the agent's threads, and wakes one that sleeps until a
 * deadline. */
#ifndef AGENT_BELL_H
#define AGENT_BELL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct bell {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool rung;
};

void bell_init(struct bell *bell);
void bell_destroy(struct bell *bell);
void bell_ring(struct bell *bell);

/* Whether the bell rang before clock_now_ms() reached deadline_ms. A ring is
 * kept until one wait has seen it. */
bool bell_wait(struct bell *bell, int64_t deadline_ms);

/* The thread takes no signals. Returns 0, or -1 with errno set. */
int bell_start_thread(pthread_t *thread, void *(*main)(void *), void *argument);

/* Lets the calling thread, and those that it starts, run soon after they wake
 * even on a busy CPU. For threads that do little, but must not be late. */
void bell_hasten_thread(void);

#endif
