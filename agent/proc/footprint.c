#include "agent/proc/footprint.h"

#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "agent/unwind/maps.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/procfs.h"

/* Of CPU time. A trim and the faults after it take a few milliseconds. */
enum {
    BURST_US = 25000,
    STEADY_US_PER_MS = 5, /* work up to this rate is no part of a burst */
    MOST_US = 500000,
};

static bool trimmed;
static int64_t trimmed_us;
static int64_t burst_us;
static int64_t checked_us, checked_ms;

void footprint_init(void)
{
    mallopt(M_ARENA_MAX, 1);
}

bool footprint_is_due(int64_t now_ms)
{
    int64_t used_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    int64_t steady_us = (now_ms - checked_ms) * STEADY_US_PER_MS;

    burst_us = MAX(burst_us + used_us - checked_us - steady_us, 0);
    checked_us = used_us;
    checked_ms = now_ms;
    return !trimmed || burst_us >= BURST_US || used_us - trimmed_us >= MOST_US;
}

/* The whole pages in there, of a file, and never written to. */
static void release(uintptr_t start, size_t size)
{
    size_t page = (size_t)getpagesize();
    size_t skipped = -start % page;

    if (size >= skipped + page)
        madvise((void *)(start + skipped), (size - skipped) / page * page,
                MADV_DONTNEED);
}

/* Whether the loader has written to segments that are now read-only. */
static bool has_patched_code(const struct dl_phdr_info *object)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + segment->p_vaddr);

        for (; segment->p_type == PT_DYNAMIC && entry->d_tag; entry++) {
            if (entry->d_tag == DT_TEXTREL ||
                (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL))
                return true;
        }
    }
    return false;
}

static int release_object(struct dl_phdr_info *object, size_t size, void *none)
{
    (void)size;
    (void)none;
    if (has_patched_code(object))
        return 0;
    /* The first segment goes last, as it holds the headers. */
    for (size_t i = object->dlpi_phnum; i-- > 0;) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
            release(object->dlpi_addr + segment->p_vaddr, segment->p_filesz);
    }
    return 0;
}

void footprint_trim(void)
{
    malloc_trim(0);
    dl_iterate_phdr(release_object, NULL);
    trimmed = true;
    trimmed_us = checked_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    burst_us = 0;
}

void footprint_trim_files(void)
{
    FILE *file = fopen("/proc/self/smaps", "re");
    struct mapping row = {0};
    bool is_file = false;
    uint64_t written_kb = 0;
    char *line = NULL;
    size_t capacity = 0;

    if (!file)
        return;
    /* A mapping's row is followed by its figures, whose names have capitals. */
    while (getline(&line, &capacity, file) > 0) {
        if (*line < 'A' || *line > 'Z') {
            is_file = text_starts_with(maps_parse_line(line, &row), "r--p") &&
                      row.inode;
            written_kb = 0;
            continue;
        }
        written_kb += procfs_field(line, "Anonymous:", 10) +
                      procfs_field(line, "Swap:", 10);
        if (is_file && !written_kb && text_starts_with(line, "VmFlags:"))
            release(row.range.start, row.range.end - row.range.start);
    }
    free(line);
    fclose(file);
}
