/* target.h - how a target tells the test where it is. Remarks such as "at: x"
 * name lines for the tests. */
#ifndef TESTS_TARGET_H
#define TESTS_TARGET_H

#include <unistd.h>

#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

/* After a call, it keeps that from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

/* Keeps the compiler from dropping an array. */
#define USE(pointer) __asm__ volatile("" ::"r"(pointer) : "memory")

#define READY()                                                                \
    do {                                                                       \
        if (write(STDOUT_FILENO, "", 1) != 1)                                  \
            _exit(1);                                                          \
    } while (0)

/* Blocks until the test sends a byte. */
#define BLOCK()                                                                \
    do {                                                                       \
        char byte;                                                             \
        READY();                                                               \
        if (read(STDIN_FILENO, &byte, 1) != 1)                                 \
            _exit(0);                                                          \
    } while (0)

#endif
