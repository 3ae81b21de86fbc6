#include "cli/analyze/gather/owner.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/formats/forms.h"
#include "common/base/text.h"
#include "common/stack/names.h"
#include "common/stack/torch.h"

enum {
    MAX_HOST = 255,
    MAX_COMMAND = 512,
    LAUNCHER_WORDS = 4, /* as in "python -u -m torch.distributed.run" */
};

static struct rankset one_rank(uint64_t rank, struct arena *arena)
{
    struct rank_range range = {(uint32_t)rank, (uint32_t)rank};

    if (rank > TRACES_MAX_RANK)
        return (struct rankset){0};
    return (struct rankset){arena_copy(arena, &range, sizeof(range)), 1, 1};
}

/* Empty if a rank is out of range. */
static struct rankset read_ranks(struct span text, struct arena *arena)
{
    const char *end = text.start + text.length;
    struct rankpile pile = {0};
    struct rankset ranks = {0};
    struct rank_range range = {0};
    bool joins = false;
    bool valid = true;

    for (const char *at = text.start; at < end && valid;) {
        char *after;
        uint64_t rank;

        if (!isdigit((unsigned char)*at)) {
            joins |= strchr("-t", *at++) != NULL; /* also "to" and "through" */
            continue;
        }
        rank = strtoull(at, &after, 10);
        valid = rank <= TRACES_MAX_RANK && !(joins && rank < range.last);
        range = (struct rank_range){joins ? range.last : (uint32_t)rank,
                                    (uint32_t)rank};
        rankpile_add(&pile, &(struct rankset){&range, 1, 1});
        joins = false;
        at = after;
    }
    if (valid)
        rankset_add_pile(&ranks, &pile);
    rankpile_clear(&pile);
    return rankset_move(&ranks, arena);
}

/* Tools differ on whether they print a host's domain. */
static const char *short_host(struct span host, struct arena *arena)
{
    char *name;

    if (host.length == 0 || host.length > MAX_HOST)
        return NULL;
    name = arena_printf(arena, "%.*s", (int)host.length, host.start);
    if (!isdigit((unsigned char)*name))
        name[strcspn(name, ".")] = '\0';
    return *name ? text_scrub(name) : NULL;
}

static bool launches(struct span command)
{
    char copy[MAX_COMMAND] = "";
    char *rest = copy;

    if (command.length > 0)
        memcpy(copy, command.start,
               command.length < MAX_COMMAND ? command.length : MAX_COMMAND - 1);
    for (int i = 0; i < LAUNCHER_WORDS && rest; i++) {
        const char *word = strsep(&rest, " ");

        word += *word == '`';
        if (torch_is_launcher(word) ||
            (i == 0 &&
             names_program_role(text_basename(word)) == PROGRAM_LAUNCHES))
            return true;
    }
    return false;
}

struct owner owner_of_clue(const struct clue *clue, struct arena *arena)
{
    struct owner owner = {
        .host = short_host(clue->host, arena),
        .is_launcher = clue->command.length > 0 && launches(clue->command),
    };

    if (clue->ranks.length > 0)
        owner.ranks = read_ranks(clue->ranks, arena);
    else if (clue->kind == CLUE_HEADING && clue->index <= TRACES_MAX)
        owner.count = (uint32_t)clue->index;
    if (clue->pid > 0 && clue->pid <= INT32_MAX)
        owner.pid = (uint32_t)clue->pid;
    return owner;
}

struct owner owner_of_label(const struct line_label *label, struct arena *arena)
{
    struct owner owner = {.pid = label->pid > 0 ? (uint32_t)label->pid : 0};

    if (label->rank >= 0)
        owner.ranks = one_rank((uint64_t)label->rank, arena);
    if (label->host)
        owner.host =
            short_host((struct span){label->host, strlen(label->host)}, arena);
    return owner;
}

/* name ends at a slash, or with the path. */
static const char *rank_in(const char *name, size_t length)
{
    for (const char *at = name; at < name + length; at++) {
        const char *digits = at + strlen("rank");

        if (strncasecmp(at, "rank", strlen("rank")) != 0 ||
            (at > name && isalpha((unsigned char)at[-1])))
            continue;
        digits += *digits && strchr("._- ", *digits);
        length = strspn(digits, "0123456789");
        /* Not rank0-3.txt, which has several. */
        if (length == 0 || (digits[length] == '-' &&
                            isdigit((unsigned char)digits[length + 1])))
            return NULL;
        return digits;
    }
    return NULL;
}

struct owner owner_of_path(const char *path, struct arena *arena)
{
    const char *name = text_basename(path);
    const char *digits = rank_in(name, strlen(name));
    const char *folder = name > path ? name - 1 : path;
    struct owner owner = {0};

    while (folder > path && folder[-1] != '/')
        folder--;
    if (!digits && names_match("stdout stderr", name))
        digits = rank_in(folder, (size_t)(name - folder));
    if (!digits && names_match("Backtrace.[0-9]*", name))
        digits = strchr(name, '.') + 1;
    if (digits)
        owner.ranks = one_rank(strtoull(digits, NULL, 10), arena);
    return owner;
}

void owner_complete(struct owner *owner, const struct owner *more)
{
    if (owner->ranks.range_count == 0)
        owner->ranks = more->ranks;
    owner->count = owner->count ? owner->count : more->count;
    owner->pid = owner->pid ? owner->pid : more->pid;
    owner->host = owner->host ? owner->host : more->host;
    owner->is_launcher |= more->is_launcher;
}

bool owner_differs(const struct owner *a, const struct owner *b)
{
    return (a->pid && b->pid && a->pid != b->pid) ||
           (a->host && b->host && strcmp(a->host, b->host) != 0) ||
           (a->ranks.range_count && b->ranks.range_count &&
            !rankset_equal(&a->ranks, &b->ranks));
}

bool owner_rank(const struct owner *owner, uint32_t *rank)
{
    if (owner->ranks.range_count != 1 ||
        owner->ranks.ranges[0].first != owner->ranks.ranges[0].last)
        return false;
    *rank = owner->ranks.ranges[0].first;
    return true;
}
