/* tap.h - reads the board that the probe keeps in a rank.
 *
 * Nothing here blocks or disturbs the rank. A read fails if the board has not
 * been found, is of another version, or has been cut short. */
#ifndef AGENT_TAP_H
#define AGENT_TAP_H

#include <stdbool.h>
#include <stddef.h>

#include "probe/board.h"

/* Start from {0}, and end with tap_close(). */
struct tap {
    bool found;
    int fd;
    int64_t first_search_ms;
    int64_t next_search_ms;
};

/* Of all of a rank's threads. The rank may lie, and a thread that ends or a
 * communicator that is freed takes its share along: any of these can fall. */
struct tap_totals {
    uint64_t completed; /* calls, less polls that came back empty */
    uint64_t empty_polls;
    uint64_t inside_ns;   /* the calls that are under way included */
    uint64_t collectives; /* entered, on all communicators */
    uint32_t threads;     /* that have made calls */
    uint32_t inside;      /* those of them that are in a call now */
    bool running;         /* between MPI_Init's end and MPI_Finalize's */
};

/* One of a board's slots for threads, at one moment. */
struct glimpse {
    int32_t tid;  /* in its own PID namespace; 0 in a free slot */
    bool in_call; /* other than a poll */
    bool in_poll;
    uint64_t completed;
    uint64_t empty_polls;
    uint64_t inside_ns;
    /* Of that call, or of the empty poll that was its latest; else "". */
    char call[BOARD_CALL_NAME];
    struct board_site site;
};

/* Looks for the board of the process whose /proc directory is dir. The longer
 * it has looked in vain, the more calls return without looking. */
void tap_search(struct tap *tap, int dir, int64_t now_ms);

void tap_close(struct tap *tap);

/* Takes a few microseconds. Returns whether it could. */
bool tap_totals(const struct tap *tap, struct tap_totals *totals);

/* As cheap. Returns the number of slots, or -1. */
int tap_glimpse(const struct tap *tap, struct glimpse glimpses[BOARD_THREADS]);

/* Copies the used part of the board, and passes it through snapshot_tidy().
 * Bit N of *torn is set if thread N moved meanwhile, so that only its tid and
 * its counters hold. Returns whether it could. */
bool tap_read(const struct tap *tap, struct board *board, uint64_t *torn);

#endif
