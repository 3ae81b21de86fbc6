/* classify.h - what one thread's stack says about it. A pure function. */
#ifndef COMMON_CLASSIFY_H
#define COMMON_CLASSIFY_H

#include "common/stack/names.h"

/* Whose code the thread is running. */
enum stack_place {
    PLACE_HELPER,      /* a thread of MPI's or a driver's own */
    PLACE_SYSTEM,      /* in system libraries or PyTorch's alone */
    PLACE_APPLICATION, /* which includes MPI's local calls */
    PLACE_THREADING,   /* at an OpenMP barrier, or idle in a thread pool */
    PLACE_ACCELERATOR, /* in a GPU driver, called by the application */
    PLACE_CALL,        /* inside a communication call */
    PLACE_CALLBACK,    /* in the application, called back by that call */
    PLACE_FOREIGN,     /* in an unknown library: a callback or a transport */
};

struct stack_class {
    enum stack_place place;
    /* The next four hold from PLACE_CALL on. */
    size_t boundary;            /* the frame to which the call returns */
    char call[NAMES_CALL_SIZE]; /* "" if nothing names it */
    const char *transport;      /* a frame's module, or NULL */
    bool sleeps;                /* the call does not wake until it is over */
    bool copies;                /* packing, copying or reducing */
    bool locks;                 /* taking a lock */
    bool spins;                 /* for which it may wait without sleeping */
    bool in_handler;            /* only the handler's frames were judged */
};

/* frames run innermost first, with the layers of their modules. Those inside
 * the call are moved to the communication layer. */
struct stack_class stack_classify(Pb__Frame *const *frames, size_t count);

static inline bool stack_in_call(const struct stack_class *class)
{
    return class->place >= PLACE_CALL;
}

#endif
