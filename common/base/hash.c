#include "common/base/hash.h"

#include <endian.h>
#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *byte = bytes;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ byte[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1)
                : hash_bytes(hash, "", 1);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    uint64_t little = htole64(number);

    return hash_bytes(hash, &little, sizeof(little));
}
