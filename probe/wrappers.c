/* wrappers.c - the library's MPI: a function for each form of each row
 * of calls.def, which packs its arguments for intercept(). */
#include "probe/intercept.h"

#define EACH_0(F, none) none
#define EACH_1(F, none) F(1)
#define EACH_2(F, none) F(1), F(2)
#define EACH_3(F, none) EACH_2(F, none), F(3)
#define EACH_4(F, none) EACH_3(F, none), F(4)
#define EACH_5(F, none) EACH_4(F, none), F(5)
#define EACH_6(F, none) EACH_5(F, none), F(6)
#define EACH_7(F, none) EACH_6(F, none), F(7)
#define EACH_8(F, none) EACH_7(F, none), F(8)
#define EACH_9(F, none) EACH_8(F, none), F(9)
#define EACH_10(F, none) EACH_9(F, none), F(10)
#define EACH_11(F, none) EACH_10(F, none), F(11)
#define EACH_12(F, none) EACH_11(F, none), F(12)
#define EACH_13(F, none) EACH_12(F, none), F(13)
#define PARAMETER(n) word a##n
#define STORE(n) arguments[n] = a##n

#define PACK(its_form, id, arity, ...)                                         \
    word arguments[1 + CALL_WORDS(arity)];                                     \
    struct invocation in = {.call = {id, arity, __VA_ARGS__},                  \
                            .form = (its_form),                                \
                            .arguments = arguments};                           \
                                                                               \
    EACH_##arity(STORE, (void)0)

#define EXPORT(symbol, arity)                                                  \
    __attribute__((visibility("default"))) int symbol(                         \
        EACH_##arity(PARAMETER, void));                                        \
    int symbol(EACH_##arity(PARAMETER, void))

#define WRAPPER(symbol, form, id, arity, shape, ...)                           \
    __attribute__((cold)) EXPORT(symbol, arity)                                \
    {                                                                          \
        PACK(form, id, arity, SHAPE_##shape, __VA_ARGS__);                     \
        call_find_site(&in.site);                                              \
        return intercept(&in);                                                 \
    }

/* With a tracker of its own, compiled for this row. It starts a cache line, or
 * its cost would change with the size of the code before it. */
#define QUICK_WRAPPER(symbol, form, id, arity, shape, ...)                     \
    __attribute__((aligned(64))) EXPORT(symbol, arity)                         \
    {                                                                          \
        {                                                                      \
            PACK(form, id, arity, SHAPE_##shape, __VA_ARGS__);                 \
            for (int i = (arity) + 1; i <= CALL_WORDS(arity); i++)             \
                arguments[i] = 0;                                              \
            if (LIKELY(intercept_is_quick(&in)))                               \
                return track_shape_##shape(&in);                               \
        }                                                                      \
        /* Afresh: the compiler cannot fold away what intercept() is given. */ \
        PACK(form, id, arity, SHAPE_##shape, __VA_ARGS__);                     \
        call_find_site(&in.site);                                              \
        return intercept(&in);                                                 \
    }

#define SHAPE(name, kind, manner, tracker)                                     \
    HOT_INLINE                                                                 \
    __attribute__((unused)) int track_shape_##name(struct invocation *in)      \
    {                                                                          \
        return track_##tracker(in);                                            \
    }
SHAPES(SHAPE)

#define TWINS(symbol, form, ...)                                               \
    WRAPPER(symbol, form, __VA_ARGS__)                                         \
    WRAPPER(P##symbol, (form) | FORM_PROFILING, __VA_ARGS__)

#define QUICK(name, ...)                                                       \
    QUICK_WRAPPER(MPI_##name, 0, __VA_ARGS__)                                  \
    QUICK_WRAPPER(PMPI_##name, FORM_PROFILING, __VA_ARGS__)
#define QUICK_LARGE(name, ...)                                                 \
    QUICK(name, __VA_ARGS__) TWINS(MPI_##name##_c, FORM_LARGE, __VA_ARGS__)
#define PLAIN(name, ...) TWINS(MPI_##name, 0, __VA_ARGS__)
#define LARGE(name, ...)                                                       \
    PLAIN(name, __VA_ARGS__) TWINS(MPI_##name##_c, FORM_LARGE, __VA_ARGS__)
#define EARLY(name, ...)                                                       \
    PLAIN(name, __VA_ARGS__) TWINS(MPIX_##name, FORM_EARLY, __VA_ARGS__)
#define EXTENSION(name, ...) TWINS(MPIX_##name, FORM_EARLY, __VA_ARGS__)
#define BOTH(name, ...)                                                        \
    LARGE(name, __VA_ARGS__) TWINS(MPIX_##name, FORM_EARLY, __VA_ARGS__)

/* Programs ask dlsym() for these to learn whether there is an MPI. The loader
 * binds calls to a library's first version even if it is not the default, while
 * dlsym() passes over it. */
#define BARE(name, ...)                                                        \
    TWINS(MPI_##name, 0, __VA_ARGS__)                                          \
    __asm__(".symver MPI_" #name ", MPI_" #name "@JOBPULSE\n"                  \
            ".symver PMPI_" #name ", PMPI_" #name "@JOBPULSE");

#define CALL(name, forms, arity, shape, ...)                                   \
    forms(name, CALL_##name, arity, shape, __VA_ARGS__)
#include "probe/calls.def"
