/* condition.h - condition variables whose deadlines are on clock_now_ms(). */
#ifndef COMMON_CONDITION_H
#define COMMON_CONDITION_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* End with pthread_cond_destroy(). */
void condition_init(pthread_cond_t *condition);

/* As pthread_cond_wait(). Returns false once the deadline has passed. */
bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                    int64_t deadline_ms);

#endif
