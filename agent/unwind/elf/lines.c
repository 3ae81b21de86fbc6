/* Units and functions are indexed here, because clang writes no .debug_aranges
 * and libdw's own search for scopes passes over nested functions. */
#include "agent/unwind/elf/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <uthash.h>

#include "agent/unwind/elf/file.h"
#include "agent/unwind/elf/qualify.h"
#include "common/base/arena.h"
#include "common/base/text.h"

enum {
    MAX_DEPTH = 64,
    MAX_ANSWERS = 4096,
    LANGUAGE_FORTRAN_2018 = 0x2d /* newer than the oldest dwarf.h */
};

struct span {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
    struct spans *functions; /* of a unit, once it has been searched */
};

struct spans {
    struct span *list;
    size_t count;
};

struct answer {
    uint64_t address;
    struct source source;
    UT_hash_handle hh;
};

struct lines {
    Elf *debug_file;
    Dwarf *dwarf;
    struct arena *index;
    struct spans units;
    /* All ranks of a job ask about the same few addresses. */
    struct arena *cache;
    struct answer *answers;
};

static void add_spans(struct spans *spans, Dwarf_Die *die, struct arena *arena)
{
    struct span span = {.die = *die};
    Dwarf_Addr base;
    ptrdiff_t at = 0;

    while ((at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0) {
        /* Code that the linker discarded is left at address 0. */
        if (span.start > 0)
            ARENA_APPEND(arena, spans->list, spans->count, span);
    }
}

static struct span *find_span(const struct spans *spans, uint64_t address)
{
    for (size_t i = 0; i < spans->count; i++) {
        if (address >= spans->list[i].start && address < spans->list[i].end)
            return &spans->list[i];
    }
    return NULL;
}

static void add_functions(struct spans *spans, Dwarf_Die *scope, int depth,
                          struct arena *arena)
{
    Dwarf_Die die;

    if (depth == MAX_DEPTH || dwarf_child(scope, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_spans(spans, &die, arena);
        add_functions(spans, &die, depth + 1, arena);
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct lines *lines_create(Elf *elf, const char *path, int proc)
{
    struct lines *lines = xcalloc(1, sizeof(*lines));
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;

    lines->index = arena_create();
    lines->cache = arena_create();
    if (!file_has_section(elf, ".debug_info"))
        elf = lines->debug_file = file_open_debug(elf, path, proc);
    if (elf)
        lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    while (lines->dwarf && dwarf_get_units(lines->dwarf, unit, &unit, NULL,
                                           NULL, &die, NULL) == 0)
        add_spans(&lines->units, &die, lines->index);
    return lines;
}

static void forget_answers(struct lines *lines)
{
    HASH_CLEAR(hh, lines->answers);
    arena_destroy(lines->cache);
}

void lines_destroy(struct lines *lines)
{
    if (!lines)
        return;
    forget_answers(lines);
    arena_destroy(lines->index);
    dwarf_end(lines->dwarf);
    elf_end(lines->debug_file);
    free(lines);
}

/* Moves scope to the block or inlined function within it that has address. */
static bool enter(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;

    if (dwarf_child(scope, &die) != 0)
        return false;
    do {
        if (dwarf_tag(&die) != DW_TAG_subprogram &&
            dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

/* Fills chain with the host and what is inlined there, outermost first. */
static size_t find_chain(struct lines *lines, struct span *unit,
                         uint64_t address, Dwarf_Die chain[MAX_DEPTH])
{
    const struct span *host;
    Dwarf_Die scope;
    size_t count = 0;

    if (!unit->functions) {
        unit->functions = arena_alloc(lines->index, 1, sizeof(struct spans));
        add_functions(unit->functions, &unit->die, 0, lines->index);
    }
    host = find_span(unit->functions, address);
    if (!host)
        return 0;
    chain[count++] = scope = host->die;
    while (count < MAX_DEPTH && enter(&scope, address)) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            chain[count++] = scope;
    }
    return count;
}

static struct source_line make_line(const char *path, uint64_t line)
{
    if (!path || line == 0 || line > INT32_MAX)
        return (struct source_line){0};
    return (struct source_line){NULL, text_basename(path), (uint32_t)line};
}

static struct source_line line_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;

    if (!row || dwarf_lineno(row, &line) < 0)
        return (struct source_line){0};
    return make_line(dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute value;
    Dwarf_Files *files;
    Dwarf_Word file;
    Dwarf_Word line;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &value), &file) ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &value), &line) ||
        dwarf_getsrcfiles(unit, &files, NULL))
        return (struct source_line){0};
    return make_line(dwarf_filesrc(files, file, NULL, NULL), line);
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN_2018;
}

static struct source describe(struct lines *lines, uint64_t address)
{
    struct span *unit = find_span(&lines->units, address);
    struct source source = {0};
    Dwarf_Die chain[MAX_DEPTH];
    size_t depth;

    if (!unit)
        return source;
    depth = find_chain(lines, unit, address, chain);
    source.count = depth ? depth : 1;
    source.lines =
        arena_alloc(lines->cache, source.count, sizeof(*source.lines));
    source.fortran = is_fortran(dwarf_srclang(&unit->die));
    source.lines[0] = line_at(&unit->die, address);
    for (size_t i = 0; i < depth; i++) {
        Dwarf_Die *function = &chain[depth - 1 - i];

        if (i > 0)
            source.lines[i] = line_of_call(&unit->die, function + 1);
        source.lines[i].function = qualify_function(function, lines->cache);
    }
    return source;
}

const struct source *lines_find(struct lines *lines, uint64_t address)
{
    struct answer *answer;

    HASH_FIND(hh, lines->answers, &address, sizeof(address), answer);
    if (!answer) {
        if (HASH_COUNT(lines->answers) == MAX_ANSWERS) {
            forget_answers(lines);
            lines->cache = arena_create();
        }
        answer = arena_alloc(lines->cache, 1, sizeof(*answer));
        answer->address = address;
        answer->source = describe(lines, address);
        HASH_ADD(hh, lines->answers, address, sizeof(address), answer);
    }
    return answer->source.count ? &answer->source : NULL;
}
