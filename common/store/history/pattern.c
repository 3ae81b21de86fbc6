/* A signature's counts in words, saying no more than they bear out. */
#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/store/history/groups.h"

/* By how much a node must be commoner in affected runs than in the others. */
#define NODE_MARGIN 0.25
#define NODES_BYTES 40

static const char *runs_text(struct arena *arena, const json_t *row,
                             bool unsure)
{
    uint32_t runs = field_count(row, "runs");
    uint32_t all = field_count(row, "of_runs");

    if (all == 0)
        return phrase_count(arena, runs, "run");
    return arena_printf(arena, "%u of %s%s", runs, unsure ? "at least " : "",
                        phrase_count(arena, all, "run"));
}

/* The file's name, unless another library has the same. */
static const char *library_name(const json_t *libraries, size_t index)
{
    const char *path = field_raw(json_array_get(libraries, index), "name");

    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const char *other = field_raw(json_array_get(libraries, i), "name");

        if (i != index && text_equal(text_basename(other), text_basename(path)))
            return path;
    }
    return text_basename(path);
}

static const char *libraries_text(struct arena *arena, const json_t *row)
{
    const json_t *libraries = json_object_get(row, "mpi_libraries");
    uint32_t runs = field_count(row, "runs");
    const char *text = "";

    if (field_count(json_array_get(libraries, 0), "runs") == runs &&
        field_count(json_array_get(libraries, 1), "runs") == 0)
        return arena_printf(arena, ", %s %s", runs > 1 ? "always" : "with",
                            library_name(libraries, 0));
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        uint32_t count = field_count(json_array_get(libraries, i), "runs");

        if (count > 0)
            text = arena_printf(arena, "%s, %u with %s", text, count,
                                library_name(libraries, i));
    }
    return text;
}

/* Only if the library of every affected run is known. */
static const char *spared_text(struct arena *arena, const json_t *row)
{
    const json_t *libraries = json_object_get(row, "mpi_libraries");
    uint32_t known = 0;

    for (size_t i = 0; i < json_array_size(libraries); i++) {
        const json_t *library = json_array_get(libraries, i);

        known += field_count(library, "runs");
        if (field_count(library, "runs") == 0 &&
            known >= field_count(row, "runs"))
            return arena_printf(
                arena, "; not in %s with %s",
                phrase_count(arena, field_count(library, "of_runs"), "run"),
                library_name(libraries, i));
    }
    return "";
}

/* A node that all runs use, as on a workstation, tells nothing. */
static bool is_telling(const json_t *row, const json_t *node)
{
    const json_t *nodes = json_object_get(row, "nodes");
    const json_t *rarest = json_array_get(nodes, json_array_size(nodes) - 1);
    double runs = field_count(row, "runs");
    double others = field_count(row, "of_runs") - runs;
    double here = field_count(node, "runs");
    double usual = others > 0 ? (field_count(node, "of_runs") - here) / others
                              : field_count(rarest, "runs") / runs;

    return here >= 2 && 2 * here > runs && here / runs - usual >= NODE_MARGIN;
}

static const char *nodes_text(struct arena *arena, const json_t *row)
{
    const json_t *nodes = json_object_get(row, "nodes");
    const char **names = NULL;
    size_t count = 0;
    uint32_t most = 0;

    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);

        if (field_count(node, "runs") < most || !is_telling(row, node))
            continue;
        most = field_count(node, "runs");
        ARENA_APPEND(arena, names, count, field_raw(node, "name"));
    }
    if (count == 0)
        return "";
    return arena_printf(arena, ", %s of them on %s%s",
                        most == field_count(row, "runs")
                            ? "all"
                            : arena_printf(arena, "%u", most),
                        count > 1 ? "each of " : "",
                        hostlist_text(names, count, NODES_BYTES, arena));
}

const char *groups_pattern(struct arena *arena, const json_t *row, bool unsure)
{
    return arena_printf(arena, "%s%s%s%s", runs_text(arena, row, unsure),
                        libraries_text(arena, row), nodes_text(arena, row),
                        spared_text(arena, row));
}
