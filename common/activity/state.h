/* state.h - what a rank does at one time, as pictures of a job show it. */
#ifndef COMMON_ACTIVITY_STATE_H
#define COMMON_ACTIVITY_STATE_H

#include <stdint.h>

/* The more remarkable come later. */
enum state {
    STATE_ADVANCING, /* and not examined */
    STATE_UNSEEN,
    STATE_STILL, /* and not examined */
    STATE_SUSPENDED,
    STATE_WAITING,
    STATE_POLLING,
    STATE_COMPUTING,
    STATE_SLEEPING,
    STATE_IO,
    STATE_SILENT,
    STATE_GONE,
    STATE_STOPPED,
    STATE_COUNT,
};

/* As in report.schema.json. An unknown letter gives STATE_UNSEEN. */
char state_letter(enum state state);
enum state state_of_letter(char letter);

/* Such as "in file I/O". */
const char *state_name(enum state state);

/* What stands for ranks that differ: stopped, or else the state that is rarest
 * in their world. present has bit N set for state N, and totals says how common
 * each is. */
enum state state_among(unsigned present, const uint64_t totals[STATE_COUNT]);

/* What stands for two times in a row. A rank that advanced in either did
 * advance, so only a stop hides that. */
enum state state_over_time(enum state earlier, enum state later);

#endif
