/* torch.h - the names of PyTorch, Gloo and NCCL: names.h for a world without
 * MPI. Its calls have the names that they have in Python. */
#ifndef COMMON_TORCH_H
#define COMMON_TORCH_H

#include "common/stack/names.h"

#define TORCH_ENTRIES 5

/* A function whose entry shows progress. */
struct torch_entry {
    const char *symbol; /* the start of its mangled name */
    const char *call;
};

/* Commonest first. */
extern const struct torch_entry torch_entries[TORCH_ENTRIES];

/* The call for which a native function waits, or NULL. Accepts NULL. */
const char *torch_call(const char *function);

/* Whether call waits for an operation that only Python's frames can name. */
bool torch_call_is_vague(const char *call);

/* CALL_LOCAL unless call is one of torch.distributed's. */
enum call_class torch_call_class(const char *call);

/* Whether path is one of PyTorch's native libraries. Accepts NULL. */
bool torch_is_library(const char *path);

/* Whether a thread that runs function only polls. Accepts NULL. */
bool torch_is_poller(const char *function);

/* Whether a command's word names a program or module that starts ranks. */
bool torch_is_launcher(const char *word);

#endif
