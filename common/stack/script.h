/* script.h - puts a group's Python frames in the place of the interpreter's.
 *
 * An agent sends both, as only the whole world shows whether every rank's
 * Python frames could be read. */
#ifndef COMMON_SCRIPT_H
#define COMMON_SCRIPT_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

/* Whether an interpreter is among frames. */
bool script_is_run_by(Pb__Frame *const *frames, size_t count);

/* Whether file is part of Python, PyTorch or mpi4py. Accepts NULL. */
bool script_is_library(const char *file);

/* The group with its script among its frames, and with the call that the
 * script made. It refers to group, and to arena. */
Pb__Group script_join(const Pb__Group *group, struct arena *arena);

#endif
