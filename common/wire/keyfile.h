/* keyfile.h - the file that all of a cluster's nodes share: the key, and where
 * the daemon is, so that it is all that a new node needs. */
#ifndef COMMON_KEYFILE_H
#define COMMON_KEYFILE_H

#include <stdint.h>

#include "common/base/error.h"

#define KEYFILE_KEY_BYTES 32

struct keyfile {
    uint8_t key[KEYFILE_KEY_BYTES];
    char daemon[300]; /* HOST or HOST:PORT; "" if the file does not say */
};

/* Refuses a file that others could read or replace. Returns 0 or -1. */
int keyfile_read(const char *path, struct keyfile *file, struct error *err);

/* Writes a new random key, for the owner and for group unless that is NULL or
 * does not exist. Never replaces a file. Returns 0 or -1. */
int keyfile_create(const char *path, const char *daemon, const char *group,
                   struct error *err);

#define KEYFILE_FINGERPRINT_SIZE 17

/* Text that tells keys apart and gives none away. Returns text. */
char *keyfile_fingerprint(const struct keyfile *file,
                          char text[KEYFILE_FINGERPRINT_SIZE]);

#endif
