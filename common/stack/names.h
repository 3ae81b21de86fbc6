/* names.h - all that jobpulse knows about function and library names, but for
 * those in torch.h and clues.h. */
#ifndef COMMON_NAMES_H
#define COMMON_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

#define NAMES_CALL_SIZE 48

enum call_class {
    CALL_LOCAL,      /* needs no other rank; its return is no progress */
    CALL_POLL,       /* asks and returns; its return is no progress */
    CALL_START,      /* starts an operation and returns */
    CALL_PEER,       /* blocks on particular ranks or requests */
    CALL_COLLECTIVE, /* blocks on a group */
    CALL_FILE,       /* independent file I/O */
};

/* Whether name fits one of patterns: fnmatch()'s, with spaces between them. */
bool names_match(const char *patterns, const char *name);

/* If function is an entry to MPI in any binding, writes its C name without
 * the P, such as "MPI_Bcast" for "pmpi_bcast_f08_". Accepts NULL. */
bool names_call(const char *function, char call[NAMES_CALL_SIZE]);

/* call is a result of names_call(), or one of torch.h. */
enum call_class names_call_class(const char *call);

/* Whether call only moves data, and so runs none of the user's functions. */
bool names_call_only_moves(const char *call);

/* Whether a loop of poll that gets what it asks for is likely to go on with
 * call: a probe with a receive, and a test with a new request. */
bool names_call_follows_poll(const char *call, const char *poll);

/* The calls whose entries are worth a tripwire in a rank that is not blocked,
 * commonest first. NULL past the last. */
const char *names_tripwire_call(size_t index);

/* path may lack its directory, though the directory helps. Accepts NULL. */
Pb__Layer names_module_layer(const char *path);

/* Whether path is the MPI library itself, not a binding or a plug-in. */
bool names_is_mpi_library(const char *path);

/* Whether path is jobpulse's own probe. */
bool names_is_probe(const char *path);

/* Whether path is a library or plug-in that moves MPI's bytes. */
bool names_is_transport(const char *path);

/* "Python" if path is that interpreter or its MPI binding, whose frames say
 * nothing about the program that it runs. Else NULL. Accepts NULL. */
const char *names_interpreter(const char *path);

enum program_role {
    PROGRAM_OTHER,
    PROGRAM_LAUNCHES, /* starts ranks */
    PROGRAM_WRAPS,    /* a shell or the like, which runs the real program */
};

/* name is a process's name, which the kernel cuts at 15 bytes. */
enum program_role names_program_role(const char *name);

enum function_role {
    FUNCTION_OTHER,
    FUNCTION_COPIES, /* copies, packs or reduces data */
    FUNCTION_LOCKS,  /* takes a mutex or a like lock */
    FUNCTION_SPINS,  /* takes a lock for which it may wait without sleeping */
    FUNCTION_ABORTS, /* ends all ranks of a job */
    FUNCTION_STARTS, /* start-up code below main or a thread's function */
};

/* Accepts NULL. */
enum function_role names_function_role(const char *function);

/* A module's name in reports: no directory, and only its major version. NULL
 * gives NULL. */
char *names_module(const char *path, struct arena *arena);

#endif
