#include "common/base/sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    FEW_ITEMS = 256, /* which are cheaper to compare than to count */
};

static int by_key(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;

    return (left > right) - (left < right);
}

/* One pass of a radix sort, over items of so many words. */
static void deal(const uint32_t *from, uint32_t *to, size_t count, size_t words,
                 unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};

    for (size_t i = 0; i < count; i++)
        starts[(from[i * words] >> shift) % DIGITS + 1] += words;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++, from += words) {
        size_t *start = &starts[(*from >> shift) % DIGITS];

        for (size_t j = 0; j < words; j++)
            to[*start + j] = from[j];
        *start += words;
    }
}

static void sort_bits(uint32_t *items, size_t count, size_t words,
                      uint32_t bits)
{
    uint32_t *spare = xcalloc(count, words * sizeof(*spare));
    uint32_t *from = items;

    for (unsigned shift = 0; shift < 32 && bits >> shift; shift += DIGIT_BITS) {
        uint32_t *to = from == items ? spare : items;

        deal(from, to, count, words, shift);
        from = to;
    }
    if (from == spare)
        memcpy(items, spare, count * words * sizeof(*spare));
    free(spare);
}

void sort_by_key(void *items, size_t count, size_t size)
{
    const uint32_t *keys = items;
    size_t words = size / sizeof(*keys);
    uint32_t bits = 0;
    bool sorted = true;

    for (size_t i = 0; i < count; i++) {
        bits |= keys[i * words];
        sorted &= i == 0 || keys[(i - 1) * words] <= keys[i * words];
    }
    if (sorted)
        return;
    if (count <= FEW_ITEMS)
        qsort(items, count, size, by_key);
    else
        sort_bits(items, count, words, bits);
}
