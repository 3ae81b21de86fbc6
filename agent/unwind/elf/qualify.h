/* qualify.h - the full name of a function in debug information. */
#ifndef AGENT_QUALIFY_H
#define AGENT_QUALIFY_H

#include <elfutils/libdw.h>

#include "common/base/arena.h"

/* With its namespaces, classes or Fortran module. function may be an inlined
 * instance. NULL if it has no name. */
const char *qualify_function(Dwarf_Die *function, struct arena *arena);

#endif
