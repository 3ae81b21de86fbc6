#include "agent/worker/inside/inspect.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/python/program.h"
#include "agent/unwind/frames.h"
#include "agent/worker/mounts.h"
#include "agent/worker/reply.h"
#include "common/base/text.h"
#include "common/stack/names.h"
#include "common/wire/codec.h"

struct inspection {
    struct arena *arena;
    Pb__InspectReply *reply;
    /* The MPI library, or the program that has it linked in. */
    const struct mapping *provider;
    const struct mpi_symbols *provided;
    bool linked_in;
    struct mpi_symbol *imports; /* of the application's modules */
    size_t import_count;
};

static char *read_link(int proc, const char *name, struct arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlinkat(proc, name, path, sizeof(path) - 1);

    if (length < 0)
        return NULL;
    path[length] = '\0';
    maps_cut_deleted(path);
    return arena_strdup(arena, path);
}

static void note_transport(Pb__Context *context, const char *path,
                           struct arena *arena)
{
    char *name = names_module(path, arena);

    for (size_t i = 0; i < context->n_transports; i++) {
        if (text_equal(context->transports[i], name))
            return;
    }
    if (context->n_transports < REPLY_MAX_TRANSPORTS)
        ARENA_APPEND(arena, context->transports, context->n_transports, name);
}

static void note_library(struct inspection *found, const struct mapping *at)
{
    Pb__Context *context = found->reply->context;
    const struct mpi_symbols *symbols;

    if (names_is_probe(at->path))
        found->reply->has_probed = found->reply->probed = true;
    if (names_is_transport(at->path))
        note_transport(context, at->path, found->arena);
    if (!names_is_mpi_library(at->path))
        return;
    found->reply->uses_mpi = true;
    symbols =
        at->module ? symbols_mpi(module_symbols(at->module), false) : NULL;
    if (!context->mpi_library)
        context->mpi_library = arena_strdup(found->arena, at->path);
    /* Some MPIs are several libraries with like names. */
    if (symbols && symbols->defines_init &&
        (!found->provider || found->linked_in)) {
        context->mpi_library = arena_strdup(found->arena, at->path);
        found->provider = at;
        found->provided = symbols;
        found->linked_in = false;
    }
}

static void note_application(struct inspection *found, const struct mapping *at)
{
    bool program = text_equal(at->path, found->reply->context->executable);
    const struct mpi_symbols *symbols =
        symbols_mpi(module_symbols(at->module), program);

    for (size_t i = 0; i < symbols->count; i++) {
        if (!symbols->list[i].address)
            ARENA_APPEND(found->arena, found->imports, found->import_count,
                         symbols->list[i]);
    }
    if (program && symbols->defines_init && !found->provider) {
        found->reply->uses_mpi = true;
        found->provider = at;
        found->provided = symbols;
        found->linked_in = true;
    }
}

/* Returns whether the provider defines the function. */
static bool add_entry(struct inspection *found, size_t call, const char *name)
{
    Pb__InspectReply *reply = found->reply;
    uint64_t address = 0;
    Pb__Entry *entry;

    for (size_t i = 0; !address && i < found->provided->count; i++) {
        const struct mpi_symbol *symbol = &found->provided->list[i];

        if (symbol->call == call && strcmp(symbol->raw, name) == 0)
            address = symbol->address;
    }
    if (!address)
        return false;
    address += found->provider->bias;
    for (size_t i = 0; i < reply->n_entries; i++) {
        if (reply->entries[i]->address == address)
            return true;
    }
    entry = codec_new(found->arena, &pb__entry__descriptor);
    entry->call = (char *)names_tripwire_call(call);
    entry->address = address;
    if (reply->n_entries < REPLY_MAX_ENTRIES)
        ARENA_APPEND(found->arena, reply->entries, reply->n_entries, entry);
    return true;
}

/* The C function that other languages' bindings call in turn. */
static void add_c_entry(struct inspection *found, size_t call, bool large)
{
    char name[NAMES_CALL_SIZE + sizeof("P_c")];

    snprintf(name, sizeof(name), "P%s%s", names_tripwire_call(call),
             large ? "_c" : "");
    if (!add_entry(found, call, name))
        add_entry(found, call, name + 1);
}

static void add_entries(struct inspection *found)
{
    for (size_t call = 0; names_tripwire_call(call); call++) {
        if (found->linked_in || found->import_count == 0)
            add_c_entry(found, call, false);
        for (size_t i = 0; i < found->import_count; i++) {
            const struct mpi_symbol *import = &found->imports[i];

            /* The forms for large counts are functions of their own. */
            if (import->call == call && !add_entry(found, call, import->raw))
                add_c_entry(found, call, strstr(import->raw, "_large"));
        }
    }
}

Pb__InspectReply *inspect_process(struct process *process, struct arena *arena)
{
    struct inspection found = {
        .arena = arena,
        .reply = codec_new(arena, &pb__inspect_reply__descriptor),
    };
    Pb__Context *context = codec_new(arena, &pb__context__descriptor);

    found.reply->context = context;
    context->executable = read_link(process->proc, "exe", arena);
    context->directory = read_link(process->proc, "cwd", arena);
    if (context->directory)
        context->file_system =
            mounts_type(process->proc, context->directory, arena);
    for (size_t i = 0; i < process->maps.code_count; i++) {
        const struct mapping *at =
            process_mapping(process, process->maps.code[i].range.start);

        if (at->layer == PB__LAYER__COMMUNICATION)
            note_library(&found, at);
        else if (at->layer == PB__LAYER__APPLICATION && at->module)
            note_application(&found, at);
    }
    if (found.provider)
        add_entries(&found);
    program_inspect_torch(process, found.reply, arena);
    return found.reply;
}
