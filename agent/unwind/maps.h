/* maps.h - the executable and the writable mappings of a process. */
#ifndef AGENT_MAPS_H
#define AGENT_MAPS_H

#include "agent/unwind/elf/module.h"
#include "common/base/arena.h"
#include "common/base/error.h"
#include "wire.pb-c.h"

#define MAPS_MAX_REGIONS 65536

/* Executable. */
struct mapping {
    struct extent range;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    const char *path; /* without " (deleted)"; NULL if anonymous */
    /* Where the file's first byte is mapped, or 0. */
    uint64_t header;

    /* Left for process.c to fill. */
    struct module *module; /* a reference; NULL if it cannot be read */
    uint64_t bias;
    Pb__Layer layer;
    bool loaded;
};

/* Writable. */
struct region {
    struct extent range;
    bool device; /* even reading it may have effects */
};

/* Both lists are in rising order. */
struct maps {
    struct arena *arena;
    struct mapping *code;
    size_t code_count;
    struct region *data;
    size_t data_count;
    struct extent stack; /* of the main thread */
};

/* proc is a /proc/PID directory. Returns 0, or -1 with *maps unchanged. */
int maps_read(int proc, struct maps *maps, struct error *err);

/* Frees the contents, and releases their modules. */
void maps_clear(struct maps *maps);

/* Each returns NULL if address lies in none. */
struct mapping *maps_code(const struct maps *maps, uint64_t address);
const struct region *maps_data(const struct maps *maps, uint64_t address);

/* line may be any string, and is changed. Returns the permissions, such as
 * "r-xp". row->path points into line. */
const char *maps_parse_line(char *line, struct mapping *row);

/* Cuts off what the kernel appends to the path of an unlinked file. */
void maps_cut_deleted(char *path);

#endif
