/* memfd.h - opens a file in memory through which a process publishes facts. */
#ifndef AGENT_MEMFD_H
#define AGENT_MEMFD_H

/* Descriptors past the first of these many are not searched. */
#define MEMFD_MAX_SEARCHED 4096

/* dir is a process's /proc directory, and access O_RDONLY or O_RDWR. Returns a
 * descriptor of its memfd of that name, or -1. The process can resize the file:
 * use pread(), and never map it. */
int memfd_open(int dir, const char *name, int access);

#endif
