#include "common/report/tree.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/rows.h"

/* Deeper branches are indented no further. */
#define MOST_DEPTH 4

/* Trails that agree up to a step. */
struct branch {
    const struct trail **trails;
    size_t count;
    size_t start;   /* the first step that its parent does not show */
    bool ambiguous; /* only its first site tells it from a sibling */
};

struct tree {
    struct page *page;
    struct arena *arena;
    struct tree_options options;
    struct row *rows;
    size_t row_count;
};

static const struct step *step_at(const struct branch *branch, size_t index)
{
    return &branch->trails[0]->steps[index];
}

static bool same_step(const struct trail *a, const struct trail *b, size_t at)
{
    return a->steps[at].kind != STEP_END &&
           a->steps[at].kind == b->steps[at].kind &&
           strcmp(a->steps[at].key, b->steps[at].key) == 0;
}

/* The first step at which the branch's trails differ, or the end of its one. */
static size_t fork_of(const struct branch *branch)
{
    if (branch->count == 1)
        return branch->trails[0]->step_count;
    for (size_t at = branch->start;; at++) {
        for (size_t i = 1; i < branch->count; i++) {
            if (!same_step(branch->trails[0], branch->trails[i], at))
                return at;
        }
    }
}

static void mark_ambiguous(struct branch *branches, size_t count, size_t at)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (i != j && step_at(&branches[i], at)->kind == STEP_SITE &&
                step_at(&branches[j], at)->kind == STEP_SITE &&
                text_equal(step_at(&branches[i], at + 1)->text,
                           step_at(&branches[j], at + 1)->text))
                branches[i].ambiguous = true;
        }
    }
}

static struct branch *split(struct arena *arena,
                            const struct trail *const *trails, size_t count,
                            size_t at, size_t *branch_count)
{
    struct branch *branches = arena_alloc(arena, count, sizeof(*branches));

    *branch_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = 0;

        while (j < *branch_count &&
               !same_step(branches[j].trails[0], trails[i], at))
            j++;
        *branch_count += j == *branch_count;
        branches[j].start = at;
        ARENA_APPEND(arena, branches[j].trails, branches[j].count, trails[i]);
    }
    mark_ambiguous(branches, *branch_count, at);
    return branches;
}

static void add_pieces(struct arena *arena, struct row *row,
                       const struct branch *branch, size_t end)
{
    for (size_t i = branch->start; i < end; i++) {
        const struct step *step = step_at(branch, i);
        bool needed = i == branch->start && (branch->ambiguous || i + 1 == end);
        bool attached = step->kind == STEP_SITE ||
                        (step->kind == STEP_END && step->text[0] == '(');

        if (step->kind == STEP_SITE && step->minor && !needed)
            continue;
        if (attached && row->piece_count > 0)
            row->pieces[row->piece_count - 1] =
                arena_printf(arena, "%s%s%s", row->pieces[row->piece_count - 1],
                             step->kind == STEP_SITE ? "  " : " ", step->text);
        else
            ARENA_APPEND(arena, row->pieces, row->piece_count, step->text);
    }
}

static const char *mark_of(const struct tree *tree, const struct trail *trail)
{
    if (rankset_equal(&trail->culprits, &trail->ranks))
        return "<- look here";
    return arena_printf(tree->arena, "<- look at %s",
                        phrase_rank_list(tree->arena, &trail->culprits,
                                         tree->page->style.columns / 8));
}

/* The ranks, and then the names of the processes that have none. */
static const char *members_of(const struct tree *tree, const struct trail *leaf)
{
    int columns = tree->page->style.columns;
    const char *ranks =
        phrase_rank_list(tree->arena, &leaf->ranks, columns / 6);
    size_t count;
    const char **names =
        field_list(tree->arena, leaf->group, "processes", &count);

    if (count == 0)
        return ranks;
    return *ranks ? arena_printf(tree->arena, "%s, ...", ranks)
                  : phrase_names(tree->arena, names, count, columns / 6);
}

static void add_facts(const struct tree *tree, struct row *row,
                      const struct branch *branch)
{
    const struct trail *leaf = branch->trails[0];
    int columns = tree->page->style.columns;
    uint64_t count = 0;
    bool unranked = false;

    for (size_t i = 0; i < branch->count; i++) {
        count += branch->trails[i]->count;
        unranked |= branch->trails[i]->unranked;
    }
    row->count = arena_printf(tree->arena, "%s%s",
                              phrase_count(tree->arena, count, "rank"),
                              count == 1 ? " " : "");
    if (unranked)
        row->count = arena_printf(tree->arena, "%" PRIu64 " process%s", count,
                                  count == 1 ? "  " : "es");
    row->ranks = row->nodes = "";
    if (tree->options.threads && branch->count > 1)
        row->count = "";
    if (branch->count > 1)
        return;
    row->ranks = members_of(tree, leaf);
    if (tree->options.nodes)
        row->nodes = field_nodes(tree->arena, leaf->group, "nodes",
                                 (size_t)columns / 10);
    if (leaf->culprit && !tree->options.threads)
        row->mark = mark_of(tree, leaf);
}

static void add_branches(struct tree *tree, const struct trail *const *trails,
                         size_t count, size_t at, const char *lead, int depth)
{
    static const char *const ascii[] = {"|- ", "|  ", "`- ", "   "};
    static const char *const boxes[] = {"├─ ", "│  ", "└─ ", "   "};
    const char *const *lines = tree->page->style.unicode ? boxes : ascii;
    size_t total;
    struct branch *branches = split(tree->arena, trails, count, at, &total);

    for (size_t i = 0; i < total; i++) {
        const char *const *pair = lines + (i + 1 == total ? 2 : 0);
        size_t end = fork_of(&branches[i]);
        struct row row = {
            .lead = arena_printf(tree->arena, "%s%s", lead,
                                 depth > 0 ? pair[0] : ""),
            .follow = arena_printf(tree->arena, "%s%s", lead,
                                   depth > 0 ? pair[1] : ""),
        };

        add_pieces(tree->arena, &row, &branches[i], end);
        add_facts(tree, &row, &branches[i]);
        ARENA_APPEND(tree->arena, tree->rows, tree->row_count, row);
        if (branches[i].count > 1)
            add_branches(tree, branches[i].trails, branches[i].count, end,
                         depth < MOST_DEPTH ? row.follow : lead, depth + 1);
    }
}

bool tree_draw(struct page *page, const struct trail *const *trails,
               size_t count, struct tree_options options)
{
    struct tree tree = {.page = page, .arena = page->arena, .options = options};

    add_branches(&tree, trails, count, 0, "", 0);
    return rows_draw(page, tree.rows, tree.row_count);
}
