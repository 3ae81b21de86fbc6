#include "common/config/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define MAX_LENGTH 64

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_LENGTH);
    size_t columns = strnlen(b, MAX_LENGTH);
    unsigned cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};

    for (unsigned i = 0; i <= MAX_LENGTH; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            unsigned best = cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]);

            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) &&
                same(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}
