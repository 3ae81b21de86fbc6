#include "agent/storage/locate.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/storage/filecall.h"
#include "agent/unwind/maps.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

static void add(Pb__LocateReply *reply, const char *path, struct arena *arena)
{
    ProtobufCBinaryData bytes = {strlen(path),
                                 (uint8_t *)arena_strdup(arena, path)};

    ARENA_APPEND(arena, reply->paths, reply->n_paths, bytes);
}

static void add_argument(Pb__LocateReply *reply, int memory, uint64_t address,
                         struct arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = pread(memory, path, sizeof(path), (off_t)address);

    if (length > 0 && memchr(path, '\0', (size_t)length))
        add(reply, path, arena);
}

/* The file systems that the reply names already. */
struct devices {
    const char *numbers[LOCATE_MAX_PATHS];
};

/* A line is "RANGE PERMISSIONS OFFSET DEVICE INODE   PATH". */
static void add_mapping(Pb__LocateReply *reply, char *line, char sharing,
                        struct devices *seen, struct arena *arena)
{
    const char *fields[5];

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line || !strchr(fields[1], sharing))
        return;
    line += strspn(line, " ");
    line[strcspn(line, "\n")] = '\0';
    maps_cut_deleted(line);
    if (!filecall_is_stored(line) || text_starts_with(line, "/SYSV") ||
        text_starts_with(line, "/memfd:"))
        return;
    for (size_t i = 0; i < reply->n_paths; i++) {
        if (text_equal(seen->numbers[i], fields[3]))
            return;
    }
    seen->numbers[reply->n_paths] = arena_strdup(arena, fields[3]);
    add(reply, line, arena);
}

/* The kernel does not say which address faulted. Data is the likelier cause, so
 * shared mappings come before private ones. */
static void add_mapped(Pb__LocateReply *reply, int proc, struct arena *arena)
{
    int fd = openat(proc, "maps", O_RDONLY | O_CLOEXEC);
    struct devices seen = {0};
    char *line = NULL;
    size_t capacity = 0;
    FILE *file;

    if (fd < 0)
        return;
    file = xcheck(fdopen(fd, "r"));
    for (const char *sharing = "sp"; *sharing; sharing++) {
        if (fseek(file, 0, SEEK_SET) < 0)
            break;
        while (reply->n_paths < LOCATE_MAX_PATHS &&
               getline(&line, &capacity, file) > 0)
            add_mapping(reply, line, *sharing, &seen, arena);
    }
    free(line);
    fclose(file);
}

Pb__LocateReply *locate(struct packet_fds process,
                        const Pb__LocateRequest *request, struct arena *arena)
{
    Pb__LocateReply *reply = codec_new(arena, &pb__locate_reply__descriptor);

    if (request->has_address)
        add_argument(reply, process.memory, request->address, arena);
    else
        add_mapped(reply, process.proc, arena);
    return reply;
}
