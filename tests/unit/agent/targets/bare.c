/* Built without unwinding rules, like a hand-written kernel. */
#include "target.h"

void bare_block(void);
void bare_spin(void);

void bare_block(void)
{
    char untouched[2000];

    USE(untouched);
    BLOCK();
}

void bare_spin(void)
{
    READY();
    for (;;)
        STAY();
}
