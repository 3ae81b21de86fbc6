/* demangle.h - a linker's symbol as the programmer wrote it. */
#ifndef COMMON_DEMANGLE_H
#define COMMON_DEMANGLE_H

#include <stdbool.h>

/* Drops versions, the suffixes of a compiler's clones, and C++ parameters and
 * return types. Forms that C could also have, such as "solve_", change only if
 * fortran is set. The caller frees the result. */
char *demangle(const char *symbol, bool fortran);

/* The same for a name that another tool may have demangled already. */
char *demangle_printed(const char *name, bool fortran);

#endif
