/* relay.h - hears of a signal on its way to a handler or to its default action.
 *
 * The kernel keeps the program's mask and flags, with a relay in place of the
 * handler. Each relay stands for one handler for ever, so code that comes by
 * one behind our back may call it or put it back. Safe in a signal handler. */
#ifndef PROBE_WORDS_RELAY_H
#define PROBE_WORDS_RELAY_H

#include <signal.h>

/* Inserts relays for all faults and all handled requests to end, and gives the
 * calling thread a stack for signals if it has none. */
void relay_start(void);

/* To be called when the signal's action may have changed. Does nothing before
 * relay_start(). Keeps errno. */
void relay_insert(int number);

/* Turns an action that holds a relay into the one that the program set. */
void relay_hide(struct sigaction *action);

#endif
