/* wrappers.c - the library's only exports: a function for each form of each row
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
#define STORE(n) in.arguments[n] = a##n

#define WRAPPER(symbol, its_form, id, arity, ...)                              \
    __attribute__((visibility("default"))) int symbol(                         \
        EACH_##arity(PARAMETER, void));                                        \
    int symbol(EACH_##arity(PARAMETER, void))                                  \
    {                                                                          \
        struct invocation in;                                                  \
                                                                               \
        in.call = (struct call){id, arity, __VA_ARGS__};                       \
        in.form = its_form;                                                    \
        in.site.return_address = (word)__builtin_return_address(0);            \
        in.site.sp = (word)__builtin_dwarf_cfa();                              \
        in.site.frame_pointer = *(word *)__builtin_frame_address(0);           \
        EACH_##arity(STORE, (void)0);                                          \
        return intercept(&in);                                                 \
    }

#define TWINS(symbol, form, ...)                                               \
    WRAPPER(symbol, form, __VA_ARGS__)                                         \
    WRAPPER(P##symbol, (form) | FORM_PROFILING, __VA_ARGS__)

#define PLAIN(name, ...) TWINS(MPI_##name, 0, __VA_ARGS__)
#define LARGE(name, ...)                                                       \
    PLAIN(name, __VA_ARGS__) TWINS(MPI_##name##_c, FORM_LARGE, __VA_ARGS__)
#define EARLY(name, ...)                                                       \
    PLAIN(name, __VA_ARGS__) TWINS(MPIX_##name, FORM_EARLY, __VA_ARGS__)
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
    forms(name, CALL_##name, arity, SHAPE_##shape, __VA_ARGS__)
#include "probe/calls.def"
