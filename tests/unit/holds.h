/* holds.h - asserts that a text has a part, and shows both if not. */
#ifndef TESTS_HOLDS_H
#define TESTS_HOLDS_H

#include "tests/unit/unit.h"

#include <string.h>

static inline void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is missing from: %.600s", part, text);
}

#endif
