/* weak.h - keeps the probe from passing for an MPI. */
#ifndef PROBE_WEAK_H
#define PROBE_WEAK_H

#include <stdint.h>

/* A program may refer to MPI_Init weakly, and use MPI if that is not null. This
 * nulls each weak reference of the objects loaded so far that the loader bound
 * to the probe, between these addresses, and that nothing else defines. */
void weak_unbind(uintptr_t start, uintptr_t end);

#endif
