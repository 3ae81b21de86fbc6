/* hash.h - 64-bit FNV-1a. Stored signatures depend on it: never change it. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* Includes the terminator. NULL counts as "". */
uint64_t hash_text(uint64_t hash, const char *text);

uint64_t hash_number(uint64_t hash, uint64_t number);

#endif
