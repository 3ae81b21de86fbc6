#include "cli/analyze/text/folder.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_file(struct folder_list *list, const char *path,
                     const struct stat *status, bool named)
{
    struct folder_file file = {
        .path = arena_strdup(list->arena, path),
        .size = S_ISREG(status->st_mode) ? status->st_size : 0,
        .named = named};

    ARENA_APPEND(list->arena, list->files, list->count, file);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static const char *why_skipped(const FTSENT *entry)
{
    switch (entry->fts_info) {
    case FTS_F:
    case FTS_D:
    case FTS_DP:
        return NULL;
    case FTS_SL:
    case FTS_SLNONE:
    case FTS_DC:
        return "a link";
    case FTS_DEFAULT:
        return "not a regular file";
    default:
        return "not readable";
    }
}

static int add_tree(struct folder_list *list, const char *path,
                    struct error *err)
{
    char *roots[] = {arena_strdup(list->arena, path), NULL};
    FTS *tree = xcheck(fts_open(
        roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names));
    int rc = 0;

    for (FTSENT *entry; rc == 0 && (entry = fts_read(tree));) {
        const char *why = why_skipped(entry);

        if (why && entry->fts_level == FTS_ROOTLEVEL)
            rc = error_set(err, "cannot read %s: %s", path,
                           strerror(entry->fts_errno));
        else if (entry->fts_info != FTS_DP && entry->fts_level > 0 &&
                 ++list->seen > LINES_MAX_FILES)
            rc = error_set(err,
                           "%s takes the input past the limit of %d files: "
                           "name those with the backtraces",
                           path, LINES_MAX_FILES);
        else if (why && list->sink->skipped)
            list->sink->skipped(list->sink->context, entry->fts_path, why);
        else if (entry->fts_info == FTS_F)
            add_file(list, entry->fts_path, entry->fts_statp, false);
    }
    fts_close(tree);
    return rc;
}

int folder_add(struct folder_list *list, const char *path, struct error *err)
{
    bool input = strcmp(path, "-") == 0;
    struct stat status;

    if ((input ? fstat(STDIN_FILENO, &status) : stat(path, &status)) < 0)
        return error_set(err, "cannot read %s: %s",
                         input ? "standard input" : path, strerror(errno));
    if (S_ISDIR(status.st_mode) && !input)
        return add_tree(list, path, err);
    add_file(list, path, &status, true);
    return 0;
}
