/* check.h - what must hold whatever the input. A breach aborts, so that
 * libFuzzer keeps the input. */
#ifndef FUZZ_CHECK_H
#define FUZZ_CHECK_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "wire.pb-c.h"

/* Each fuzzer defines it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition)                                                       \
    ((condition) ? (void)0 : check_fail(#condition, __FILE__, __LINE__))

_Noreturn void check_fail(const char *what, const char *file, int line);

/* Valid UTF-8, with no control character but the newline. Accepts NULL. */
void check_text(const char *text);

/* It can be written, reads back the same, and all its strings are such text. */
void check_json(const json_t *json);

/* That, and what is rendered or exported from it is such text too. */
void check_report(const json_t *report);

/* Written just as rankset_text() would. Accepts NULL. */
void check_ranks(const char *text);

/* It fits a frame, and the daemon will find nothing in it to clean. */
void check_sendable(const Pb__Report *report);

#endif
