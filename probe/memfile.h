/* memfile.h - a file in memory, for the agent to find among the descriptors. */
#ifndef PROBE_MEMFILE_H
#define PROBE_MEMFILE_H

#include <stddef.h>

/* Returns a descriptor of at least lowest, which exec closes, or -1. The file
 * has size bytes and the seals. */
int memfile_create(const char *name, size_t size, int seals, int lowest);

#endif
