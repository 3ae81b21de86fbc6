#include "common/report/export.h"

#include <inttypes.h>
#include <string.h>
#include <uthash.h>

#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/trail.h"

const char *const export_formats[] = {"text", "dot", "folded", NULL};

enum {
    RANKS_WIDTH = 48,
    LABEL_WIDTH = 80,
};

/* A place in the merged tree. */
struct branch {
    const char *key; /* its parent's number and its own name */
    const char *name;
    const struct branch *parent;
    size_t number;
    struct rankpile ranks;
    uint64_t count;
    uint64_t own_count; /* of the stacks that end here */
    bool culprit;
    UT_hash_handle hh;
};

struct forest {
    struct arena *arena;
    struct branch *branches; /* a hash table, parents first */
    bool full;
};

static struct branch *descend(struct forest *forest,
                              const struct branch *parent, const char *name,
                              const struct trail *trail)
{
    const char *key = arena_printf(forest->arena, "%zu %s",
                                   parent ? parent->number : 0, name);
    struct branch *branch;

    HASH_FIND_STR(forest->branches, key, branch);
    if (!branch) {
        branch = arena_alloc(forest->arena, 1, sizeof(*branch));
        *branch = (struct branch){.key = key,
                                  .name = name,
                                  .parent = parent,
                                  .number = HASH_COUNT(forest->branches) + 1};
        HASH_ADD_KEYPTR(hh, forest->branches, key, strlen(key), branch);
    }
    rankpile_add(&branch->ranks, &trail->ranks);
    branch->count += trail->count;
    return branch;
}

static const char *frame_name(struct arena *arena, const json_t *frame)
{
    const char *function = field_text(arena, frame, "function");
    const char *module = field_text(arena, frame, "module");
    const char *offset = field_text(arena, frame, "offset");

    if (function)
        return function;
    return arena_printf(arena, "%s%s%s", module ? module : "?",
                        offset ? "+" : "", offset ? offset : "");
}

static struct branch *add_frames(struct forest *forest, struct branch *branch,
                                 const struct trail *trail)
{
    const json_t *frames = json_object_get(trail->group, "frames");

    for (size_t i = json_array_size(frames); i-- > 0;)
        branch = descend(forest, branch,
                         frame_name(forest->arena, json_array_get(frames, i)),
                         trail);
    return branch;
}

/* The innermost line of the application goes with the call that it makes. */
static struct branch *add_steps(struct forest *forest, struct branch *branch,
                                const struct trail *trail)
{
    for (size_t i = 0; i < trail->step_count; i++) {
        const struct step *step = &trail->steps[i];
        const char *name = step->text;

        if (step->kind == STEP_SITE)
            continue;
        if (step->kind == STEP_END && i > 0 && step[-1].kind == STEP_SITE &&
            !step[-1].minor)
            name = arena_printf(forest->arena, "%s at %s", name, step[-1].text);
        branch = descend(forest, branch, name, trail);
    }
    return branch;
}

/* holder is an incident, or a world of a dump. root may be NULL. */
static void add_groups(struct forest *forest, const json_t *holder,
                       const char *root)
{
    struct rankset culprits =
        field_ranks(forest->arena, holder, "culprit_ranks");
    const json_t *group;
    size_t i;

    json_array_foreach (json_object_get(holder, "groups"), i, group) {
        struct trail trail = trail_read(forest->arena, group, &culprits);
        struct branch *leaf = root ? descend(forest, NULL, root, &trail) : NULL;

        if (forest->full && json_array_size(json_object_get(group, "frames")))
            leaf = add_frames(forest, leaf, &trail);
        else
            leaf = add_steps(forest, leaf, &trail);
        leaf->own_count += trail.count;
        leaf->culprit |= trail.culprit;
    }
}

static void plant(struct forest *forest, const json_t *result)
{
    const json_t *worlds = json_object_get(result, "stacks");
    const json_t *incidents = json_object_get(result, "incidents");
    const json_t *world;
    size_t i;

    json_array_foreach (worlds, i, world)
        add_groups(forest, world,
                   json_array_size(worlds) > 1
                       ? field_text(forest->arena, world, "world")
                       : NULL);
    for (i = json_array_size(incidents); i-- > 0 && !forest->branches;)
        add_groups(forest, json_array_get(incidents, i), NULL);
}

static void write_folded(FILE *out, struct arena *arena,
                         const struct branch *leaf)
{
    const char **names = NULL;
    size_t count = 0;

    if (leaf->own_count == 0)
        return;
    for (const struct branch *each = leaf; each; each = each->parent)
        ARENA_APPEND(arena, names, count, each->name);
    while (count-- > 0) {
        for (const char *c = names[count]; *c; c++)
            fputc(*c == ';' ? ',' : *c, out);
        fputc(count ? ';' : ' ', out);
    }
    fprintf(out, "%" PRIu64 "\n", leaf->own_count);
}

/* Graphviz reads entities and backslashes within quotes too. */
static void write_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        if (*text == '&')
            fputs("amp;", out);
    }
    fputc('"', out);
}

static const char *crowd_of(struct arena *arena, struct branch *branch)
{
    struct rankset ranks = {0};
    const char *text;

    rankset_add_pile(&ranks, &branch->ranks);
    text = ranks.range_count == 0
               ? arena_printf(arena, " %" PRIu64, branch->count)
               : arena_printf(arena, " %" PRIu64 ": [%s]", branch->count,
                              phrase_cut(arena, rankset_text(&ranks, arena),
                                         RANKS_WIDTH));
    rankset_clear(&ranks);
    return text;
}

static void write_dot(FILE *out, struct arena *arena, struct branch *branch)
{
    const struct branch *parent = branch->parent;

    fprintf(out, "  n%zu [label=", branch->number);
    write_quoted(out, phrase_cut(arena, branch->name, LABEL_WIDTH));
    if (branch->culprit)
        fputs(", style=\"filled,bold\", fillcolor=\"#ffd8c2\"", out);
    fprintf(out, "];\n  n%zu -> n%zu", parent ? parent->number : 0,
            branch->number);
    /* Ranks are named where they part. */
    if (!parent || parent->count != branch->count) {
        fputs(" [label=", out);
        write_quoted(out, crowd_of(arena, branch));
        fputc(']', out);
    }
    fputs(";\n", out);
}

int export_stacks(FILE *out, const json_t *result, enum export_format format,
                  bool full, struct error *err)
{
    struct forest forest = {arena_create(), NULL, full};
    int rc = 0;

    plant(&forest, result);
    if (!forest.branches)
        rc = error_set(err, "there are no stacks to export: only an incident, "
                            "or a running job's ranks, have any");
    if (rc == 0 && format == EXPORT_DOT)
        fputs("digraph stacks {\n"
              "  node [shape=box, fontname=\"sans-serif\"];\n"
              "  edge [fontname=\"sans-serif\"];\n"
              "  n0 [shape=point];\n",
              out);
    for (struct branch *each = forest.branches; each; each = each->hh.next) {
        if (format == EXPORT_DOT)
            write_dot(out, forest.arena, each);
        else
            write_folded(out, forest.arena, each);
        rankpile_clear(&each->ranks);
    }
    if (rc == 0 && format == EXPORT_DOT)
        fputs("}\n", out);
    HASH_CLEAR(hh, forest.branches);
    arena_destroy(forest.arena);
    return rc;
}
