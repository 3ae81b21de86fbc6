#include "agent/unwind/loader.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "agent/unwind/elf/file.h"
#include "agent/unwind/memory.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum {
    MAX_IMAGE_BYTES = 128 << 20
};

/* It holds the sizes of all segments, and the build id. */
union first_page {
    Elf64_Ehdr header;
    uint8_t bytes[MEMORY_PAGE_BYTES];
};

static bool read_first_page(const struct mapping *mapping, int memory,
                            union first_page *page)
{
    return mapping->header &&
           memory_peek(memory, mapping->header, page, sizeof(*page)) &&
           memcmp(page->bytes, ELFMAG, SELFMAG) == 0;
}

/* On overlayfs and btrfs the numbers differ even for the right file. */
static bool is_mapped(const struct module *module, const struct stat *status,
                      const struct mapping *mapping, int memory)
{
    union first_page page;
    size_t size;
    const uint8_t *bytes = module_bytes(module, &size);

    if (status->st_ino == mapping->inode && status->st_dev == mapping->device)
        return true;
    if (!read_first_page(mapping, memory, &page))
        return status->st_ino == mapping->inode;
    return memcmp(bytes, &page, size < sizeof(page) ? size : sizeof(page)) == 0;
}

static struct module_key key_of(const struct stat *status)
{
    return (struct module_key){status->st_dev, status->st_ino,
                               (uint64_t)status->st_size,
                               hash_number((uint64_t)status->st_mtim.tv_sec,
                                           (uint64_t)status->st_mtim.tv_nsec)};
}

static struct module *find_or_open(int directory, const char *path,
                                   struct stat *status)
{
    struct module_key key;
    struct module *module;
    Elf *elf;

    if (fstatat(directory, path, status, 0) < 0)
        return NULL;
    key = key_of(status);
    module = module_find(&key);
    if (module)
        return module;
    elf = file_open(directory, path, status);
    if (!elf)
        return NULL;
    /* The path may lead to another file by now. */
    key = key_of(status);
    return module_create(&key, elf, NULL);
}

static struct module *from_file(const struct mapping *mapping, int directory,
                                const char *path, int memory)
{
    struct stat status;
    struct module *module = find_or_open(directory, path, &status);

    if (module && is_mapped(module, &status, mapping, memory))
        return module;
    module_release(module);
    return NULL;
}

/* Puts each read-only segment at its place in the file. */
static uint8_t *copy_segments(const struct mapping *mapping, int memory,
                              const union first_page *page, size_t *size)
{
    const Elf64_Ehdr *header = &page->header;
    uint8_t *image = NULL;
    uint64_t bias = 0;

    *size = 0;
    if (header->e_phoff > sizeof(*page) ||
        header->e_phnum * sizeof(Elf64_Phdr) > sizeof(*page) - header->e_phoff)
        return NULL;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr part;

        memcpy(&part, page->bytes + header->e_phoff + i * sizeof(part),
               sizeof(part));
        if (part.p_type != PT_LOAD || part.p_flags & PF_W ||
            part.p_offset < *size || part.p_offset > MAX_IMAGE_BYTES ||
            part.p_filesz > MAX_IMAGE_BYTES - part.p_offset)
            continue;
        if (!image)
            bias = mapping->header + part.p_offset - part.p_vaddr;
        image = xreallocarray(image, part.p_offset + part.p_filesz, 1);
        memset(image + *size, 0, part.p_offset - *size);
        *size = part.p_offset + part.p_filesz;
        if (!memory_peek(memory, bias + part.p_vaddr, image + part.p_offset,
                         part.p_filesz)) {
            *size = 0;
            break;
        }
    }
    if (*size < sizeof(*header)) {
        free(image);
        return NULL;
    }
    /* The table of sections is not loaded. */
    ((Elf64_Ehdr *)image)->e_shoff = 0;
    ((Elf64_Ehdr *)image)->e_shnum = 0;
    ((Elf64_Ehdr *)image)->e_shstrndx = 0;
    return image;
}

/* The kernel maps the whole of its file. */
static uint8_t *copy_vdso(const struct mapping *mapping, int memory,
                          size_t *size)
{
    uint8_t *image;

    *size = mapping->range.end - mapping->range.start;
    image = xcalloc(*size, 1);
    if (memory_peek(memory, mapping->range.start, image, *size))
        return image;
    free(image);
    return NULL;
}

static struct module *from_memory(const struct mapping *mapping, int memory)
{
    struct module_key key = {mapping->device, mapping->inode, 0, 0};
    union first_page page;
    struct module *module;
    uint8_t *image;
    size_t size;
    Elf *elf;

    if (!read_first_page(mapping, memory, &page))
        return NULL;
    key.version = hash_bytes(HASH_START, &page, sizeof(page));
    module = module_find(&key);
    if (module)
        return module;
    image = mapping->inode ? copy_segments(mapping, memory, &page, &size)
                           : copy_vdso(mapping, memory, &size);
    elf = image ? file_from_memory(image, size) : NULL;
    if (elf)
        return module_create(&key, elf, image);
    free(image);
    return NULL;
}

struct module *loader_open(const struct mapping *mapping, int proc, int memory)
{
    struct module *module;
    char *rooted;

    if (text_equal(mapping->path, "[vdso]"))
        return from_memory(mapping, memory);
    if (!mapping->path || mapping->path[0] != '/')
        return NULL;
    rooted = xasprintf("root%s", mapping->path);
    module = from_file(mapping, proc, rooted, memory);
    free(rooted);
    /* This link leads to the main program even when it is deleted. */
    if (!module)
        module = from_file(mapping, proc, "exe", memory);
    /* After a plain chroot(), the kernel gives paths from our own root. */
    if (!module)
        module = from_file(mapping, AT_FDCWD, mapping->path, memory);
    return module ? module : from_memory(mapping, memory);
}
