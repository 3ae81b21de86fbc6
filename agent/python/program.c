#include "agent/python/program.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/worker/reply.h"
#include "common/base/text.h"
#include "common/stack/torch.h"
#include "common/wire/codec.h"

#define COMMAND_BYTES 4096

/* Whether the script or module that the interpreter runs is a launcher. */
static bool launches(int proc)
{
    char command[COMMAND_BYTES] = "";
    int fd = openat(proc, "cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, command, sizeof(command) - 1);
    const char *before = command;

    if (fd >= 0)
        close(fd);
    for (ssize_t at = (ssize_t)strlen(command) + 1; at < size;) {
        const char *word = command + at;

        if (text_starts_with(word, "-m") && word[2])
            return torch_is_launcher(word + 2);
        if (*word != '-' && !names_match("-X -W", before))
            return torch_is_launcher(word);
        before = word;
        at += (ssize_t)strlen(word) + 1;
    }
    return false;
}

void program_inspect_torch(struct process *process, Pb__InspectReply *reply,
                           struct arena *arena)
{
    uint64_t addresses[TORCH_ENTRIES] = {0};
    bool loaded = false;

    for (size_t i = 0; i < process->maps.code_count; i++) {
        const struct mapping *at =
            process_mapping(process, process->maps.code[i].range.start);
        const struct mpi_symbols *symbols;

        if (!at->module || !torch_is_library(at->path))
            continue;
        symbols = symbols_mpi(module_symbols(at->module), false);
        for (size_t j = 0; j < TORCH_ENTRIES; j++) {
            if (symbols->torch[j])
                addresses[j] = symbols->torch[j] + at->bias;
            loaded |= symbols->torch[j] != 0;
        }
    }
    if (!loaded)
        return;
    reply->uses_mpi = !launches(process->proc);
    for (size_t i = 0; i < TORCH_ENTRIES; i++) {
        Pb__Entry *entry;

        if (!addresses[i] || reply->n_entries == REPLY_MAX_ENTRIES)
            continue;
        entry = codec_new(arena, &pb__entry__descriptor);
        entry->call = (char *)torch_entries[i].call;
        entry->address = addresses[i];
        ARENA_APPEND(arena, reply->entries, reply->n_entries, entry);
    }
}
