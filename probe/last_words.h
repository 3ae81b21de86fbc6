/* last_words.h - records how a rank ends, for an agent that cannot trace it.
 * Until last_words_start(), and if that fails, nothing is recorded. */
#ifndef PROBE_LAST_WORDS_H
#define PROBE_LAST_WORDS_H

/* As MPI_Init begins. A repeat does nothing. */
void last_words_start(void);

/* When MPI_Finalize has returned. */
void last_words_finalize(void);

/* As MPI_Abort begins. */
void last_words_abort(int code);

#endif
