#include "agent/unwind/elf/file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/arch/arch.h"
#include "common/base/arena.h"
#include "common/base/text.h"

#define DEBUG_ROOT "/usr/lib/debug"

static Elf *keep_if_native(Elf *elf)
{
    GElf_Ehdr header;

    if (elf && gelf_getehdr(elf, &header) && gelf_getclass(elf) == ELFCLASS64 &&
        header.e_machine == arch.elf_machine)
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *file_open(int directory, const char *path, struct stat *status)
{
    Elf *elf = NULL;
    int fd;

    /* Merely opening a device can have effects. */
    if (fstatat(directory, path, status, 0) < 0 || !S_ISREG(status->st_mode))
        return NULL;
    fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    if (fstat(fd, status) == 0 && S_ISREG(status->st_mode))
        elf = keep_if_native(elf_begin(fd, ELF_C_READ_MMAP, NULL));
    /* This reads the file if it could not be mapped. */
    if (elf && (!elf_rawfile(elf, NULL) || elf_cntl(elf, ELF_C_FDDONE) < 0)) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

Elf *file_from_memory(void *image, size_t size)
{
    elf_version(EV_CURRENT);
    return keep_if_native(elf_memory(image, size));
}

bool file_has_section(Elf *elf, const char *name)
{
    size_t strings;

    if (elf_getshdrstrndx(elf, &strings) < 0)
        return false;
    for (Elf_Scn *at = elf_nextscn(elf, NULL); at; at = elf_nextscn(elf, at)) {
        GElf_Shdr header;
        const char *found;

        if (!gelf_getshdr(at, &header) || header.sh_type == SHT_NOBITS)
            continue;
        found = elf_strptr(elf, strings, header.sh_name);
        if (text_equal(found, name) ||
            (found && text_starts_with(found, ".z") &&
             text_equal(found + 2, name + 1)))
            return true;
    }
    return false;
}

/* The CRC-32 that a debug link holds. */
static uint32_t checksum(Elf *elf)
{
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
    uint32_t table[256];
    uint32_t sum = UINT32_MAX;

    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < size; i++)
        sum = sum >> 8 ^ table[(sum ^ bytes[i]) & 0xff];
    return ~sum;
}

static bool belongs_to(Elf *debug, Elf *elf)
{
    const void *id;
    const void *debug_id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    GElf_Word sum;

    if (!file_has_section(debug, ".debug_info"))
        return false;
    if (size > 0)
        return dwelf_elf_gnu_build_id(debug, &debug_id) == size &&
               memcmp(id, debug_id, (size_t)size) == 0;
    return dwelf_elf_gnu_debuglink(elf, &sum) && checksum(debug) == sum;
}

static char *path_by_id(Elf *elf, struct arena *arena)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    char hex[129];

    if (size < 2 || (size_t)size > sizeof(hex) / 2)
        return NULL;
    for (ssize_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
    return arena_printf(arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex,
                        hex + 2);
}

static Elf *try_debug(Elf *elf, int directory, const char *path)
{
    struct stat status;
    Elf *debug = file_open(directory, path, &status);

    if (debug && belongs_to(debug, elf))
        return debug;
    elf_end(debug);
    return NULL;
}

Elf *file_open_debug(Elf *elf, const char *path, int proc)
{
    struct arena *arena = arena_create();
    int length = (int)(text_basename(path) - path);
    GElf_Word sum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &sum);
    const char *places[4] = {path_by_id(elf, arena)};
    Elf *debug = NULL;

    if (link && *path == '/') {
        places[1] = arena_printf(arena, "%.*s%s", length, path, link);
        places[2] = arena_printf(arena, "%.*s.debug/%s", length, path, link);
        places[3] = arena_printf(arena, DEBUG_ROOT "%s", places[1]);
    }
    for (size_t i = 0; !debug && i < COUNT_OF(places); i++) {
        if (!places[i])
            continue;
        debug = try_debug(elf, proc, arena_printf(arena, "root%s", places[i]));
        if (!debug)
            debug = try_debug(elf, AT_FDCWD, places[i]);
    }
    arena_destroy(arena);
    return debug;
}
