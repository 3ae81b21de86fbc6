/* file.h - opening ELF files, and finding their separate debug files. */
#ifndef AGENT_ELF_FILE_H
#define AGENT_ELF_FILE_H

#include <libelf.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Opens path, as openat() would, if it is a regular ELF file of this machine's
 * architecture. Fills *status. The result holds no descriptor, and the caller
 * ends it with elf_end(). NULL on failure. */
Elf *file_open(int directory, const char *path, struct stat *status);

/* The same for an image in memory, which must outlive the result. */
Elf *file_from_memory(void *image, size_t size);

/* name is such as ".debug_info". A compressed section counts. */
bool file_has_section(Elf *elf, const char *name);

/* The debug file that belongs to elf by its build id or its debug link, or
 * NULL. path is where the process with the /proc directory proc has elf; its
 * root is searched, then ours. proc may be -1. */
Elf *file_open_debug(Elf *elf, const char *path, int proc);

#endif
