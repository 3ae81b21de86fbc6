/* next.h - for the functions of libc that the probe stands in front of. */
#ifndef PROBE_WORDS_NEXT_H
#define PROBE_WORDS_NEXT_H

#include <dlfcn.h>

#define INTERPOSED __attribute__((visibility("default")))

/* Defines next_NAME(), which gives the definition that ours hides. A signal
 * handler cannot look that up, so it is done at the start; but constructors of
 * other libraries come even earlier. */
#define DEFINE_NEXT(name, type)                                                \
    static type next_##name(void)                                              \
    {                                                                          \
        static void *_Atomic found;                                            \
                                                                               \
        if (!found)                                                            \
            found = dlsym(RTLD_NEXT, #name);                                   \
        return (type)found;                                                    \
    }                                                                          \
    __attribute__((constructor)) static void find_##name(void)                 \
    {                                                                          \
        next_##name();                                                         \
    }

#endif
