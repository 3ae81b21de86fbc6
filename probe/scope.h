/* scope.h - finds the function that a caller would have reached without the
 * probe. Any thread may call; errno is kept.
 *
 * If the program is linked with MPI, that is the next definition for everybody.
 * Otherwise it depends on who calls: one Python process may hold a module with
 * a real MPI and another with serial stubs, each loaded with RTLD_LOCAL.
 */
#ifndef PROBE_SCOPE_H
#define PROBE_SCOPE_H

#include "probe/calls.h"

enum scope_role {
    SCOPE_OTHER,
    SCOPE_MPI,     /* the library itself, or one of its plug-ins */
    SCOPE_FORTRAN, /* its Fortran binding */
};

/* Scopes are never freed. */
struct scope {
    struct scope *older;
    word start, end; /* of the object whose calls it serves */
    void *handle;    /* of that object, if it brings an MPI along */
    void *library;   /* equal in scopes that reach the same MPI */
    enum scope_role role;
    mpi_function next[FORM_COUNT][CALL_COUNT]; /* NULL until first used */
};

INTERNAL struct scope scope_global;
INTERNAL bool scope_is_global;

/* Of the object that holds this address. scope_global if memory runs out. */
struct scope *scope_of_object(word address);

HOT_INLINE struct scope *scope_of_caller(word address)
{
    return scope_is_global ? &scope_global : scope_of_object(address);
}

/* Never the probe's own definition; NULL if there is no other. */
void *scope_symbol(const struct scope *scope, const char *name);

/* Fills in and returns one of scope->next, or NULL. */
mpi_function scope_resolve(struct scope *scope, unsigned id, unsigned form);

#endif
