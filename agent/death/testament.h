/* testament.h - reads the last words that the probe has left in a process. */
#ifndef AGENT_TESTAMENT_H
#define AGENT_TESTAMENT_H

#include "agent/death/life.h"
#include "probe/last_words/layout.h"

/* Opens a live process's last words, if it has any by now, and keeps them in
 * life. It never blocks, and is cheap enough to repeat. */
void testament_secure(struct life *life, int64_t now_ns);

/* Adds what they say to a life that has ended. */
void testament_read(struct life *life);

/* The part of that which takes no system call. words may hold anything. */
void testament_apply(const struct words *words, struct life *life);

#endif
