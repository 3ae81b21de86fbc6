/* descriptors.h - care for descriptors that we share with the job. */
#ifndef CLI_DESCRIPTORS_H
#define CLI_DESCRIPTORS_H

#include <stddef.h>

/* Writes all of bytes, waiting also if another process has made fd
 * non-blocking. Returns 0, or -1 with errno set. */
int descriptors_write(int fd, const char *bytes, size_t size);

/* Points fd at /dev/null. */
void descriptors_silence(int fd);

/* For a new child: lets go of everything but standard error and the count
 * descriptors in keep, which then survive exec. */
void descriptors_keep_only(const int *keep, size_t count);

#endif
