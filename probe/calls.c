#include "probe/calls.h"

_Static_assert((int)CALL_COUNT <= (int)BOARD_CALLS, "the board holds them all");

enum {
#define SHAPE(name, kind, manner, tracker)                                     \
    KIND_OF_##name = BOARD_##kind, MANNER_OF_##name = BOARD_##manner,
    SHAPES(SHAPE)
#undef SHAPE
};

const struct board_call calls_described[CALL_COUNT] = {
#define CALL(name, forms, arity, shape, ...)                                   \
    [CALL_##name] = {"MPI_" #name, KIND_OF_##shape, MANNER_OF_##shape},
#include "probe/calls.def"
#undef CALL
};
