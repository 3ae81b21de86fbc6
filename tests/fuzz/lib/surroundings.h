/* surroundings.h - makes each run depend on its input alone. The linker puts
 * these in the place of the product's clocks and random numbers. */
#ifndef FUZZ_SURROUNDINGS_H
#define FUZZ_SURROUNDINGS_H

#include <stddef.h>
#include <stdint.h>

#include "common/config/config.h"
#include "wire.pb-c.h"

/* What clock_now_ms() says. It stands still unless the fuzzer moves it. */
extern int64_t surroundings_now_ms;

void surroundings_reset(void);

/* Settings with which every kind of incident opens within a short run. */
const struct config *surroundings_config(void);

/* A descriptor of a file in memory with those contents. The caller closes it.
 */
int surroundings_file(const void *bytes, size_t size);

/* A report of a world with four ranks, and nothing else in it. */
Pb__Report surroundings_report(void);

#endif
