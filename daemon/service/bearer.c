#include "daemon/service/bearer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/field.h"
#include "daemon/job/document.h"
#include "daemon/job/jobkey.h"

enum {
    MAX_NODES = 8, /* that are tried */
    MAX_LETTERS = 4096,
    MAX_BYTES = 64 << 20,
    /* After a round of all nodes. It doubles each time. */
    FIRST_REST_MS = 1000,
    MAX_REST_MS = 60000,
};

struct letter {
    Pb__JobKey key;
    char *json;
    size_t bytes;
    char *nodes[MAX_NODES]; /* the best first */
    size_t node_count;
    size_t next_node;
    int64_t posted_ms;
    int64_t due_ms;
    int64_t rest_ms;
    struct error trouble;

    /* One copy is out at a time, so that none overtakes a newer one. */
    char *holder; /* the node that has it, or NULL */
    uint64_t number;
    int64_t sent_ms;
    bool outdated; /* that copy */
    struct letter *next;
};

struct bearer {
    struct bearer_owner owner;
    struct letter *letters;
    size_t count;
    size_t bytes;
    uint64_t last_number;
};

struct bearer *bearer_create(const struct bearer_owner *owner)
{
    struct bearer *bearer = xcalloc(1, sizeof(*bearer));

    bearer->owner = *owner;
    return bearer;
}

static void empty(struct bearer *bearer, struct letter *letter)
{
    bearer->bytes -= letter->bytes;
    free(letter->json);
    while (letter->node_count > 0)
        free(letter->nodes[--letter->node_count]);
}

static void drop(struct bearer *bearer, struct letter *letter)
{
    struct letter **link = &bearer->letters;

    while (*link != letter)
        link = &(*link)->next;
    *link = letter->next;
    bearer->count--;
    empty(bearer, letter);
    free(letter->holder);
    free(letter->key.id);
    free(letter);
}

void bearer_destroy(struct bearer *bearer)
{
    while (bearer && bearer->letters)
        drop(bearer, bearer->letters);
    free(bearer);
}

/* Stacks are taken only of ranks that stand still. */
static bool is_of_the_job(const json_t *incident)
{
    const json_t *group;
    size_t i;

    if (!field_is(incident, "kind", "node_lost"))
        return true;
    json_array_foreach (json_object_get(incident, "groups"), i, group) {
        if (json_array_size(json_object_get(group, "frames")) > 0)
            return !field_flag(incident, "advancing");
    }
    return false;
}

bool bearer_is_news(const json_t *report)
{
    const json_t *incident;
    size_t i;

    json_array_foreach (json_object_get(report, "incidents"), i, incident) {
        if (is_of_the_job(incident))
            return true;
    }
    return false;
}

/* Leaves out what the text needs least. Returns false if nothing can go. */
static bool shorten(json_t *report)
{
    json_t *incidents = json_object_get(report, "incidents");
    json_t *groups = json_object_get(json_array_get(incidents, 0), "groups");
    size_t count = json_array_size(incidents);
    size_t group_count = json_array_size(groups);

    if (json_object_del(report, "worlds") == 0 ||
        json_object_del(json_array_get(incidents, count - 1), "threads") == 0)
        return true;
    for (size_t i = 0; i < count / 2; i++)
        json_array_remove(incidents, 0);
    for (size_t i = 0; count == 1 && i < group_count / 2; i++)
        json_array_remove(groups, group_count - 1 - i);
    return count > 1 || group_count > 1 ||
           json_object_del(report, "checkpoints") == 0;
}

/* The caller frees the result. NULL if it is too long. */
static char *text_if_short(const json_t *report)
{
    char *text;

    if (document_least_bytes(report) > BEARER_MAX_REPORT_BYTES)
        return NULL;
    text = document_text(report);
    if (strlen(text) <= BEARER_MAX_REPORT_BYTES)
        return text;
    free(text);
    return NULL;
}

/* The caller frees the result. NULL if it cannot be made to fit. */
static char *fitting_text(const json_t *report)
{
    char *text = text_if_short(report);
    json_t *copy = text ? NULL : xcheck(json_deep_copy(report));

    while (!text && shorten(copy))
        text = text_if_short(copy);
    json_decref(copy);
    return text;
}

static int compare_nodes(const void *a, const void *b)
{
    return hostlist_compare(*(const char *const *)a, *(const char *const *)b);
}

/* Schedulers run the batch script on the first node in this order. */
static void address(struct letter *letter, const json_t *nodes)
{
    size_t count = json_array_size(nodes);
    const char **names = xcalloc(count + 1, sizeof(*names));

    for (size_t i = 0; i < count; i++)
        names[i] = json_string_value(json_array_get(nodes, i));
    qsort(names, count, sizeof(*names), compare_nodes);
    letter->node_count = MIN(count, MAX_NODES);
    for (size_t i = 0; i < letter->node_count; i++)
        letter->nodes[i] = xstrdup(names[i]);
    letter->next_node = 0;
    free(names);
}

static struct letter *find(const struct bearer *bearer, const Pb__JobKey *key)
{
    for (struct letter *each = bearer->letters; each; each = each->next) {
        if (jobkey_equal(&each->key, key))
            return each;
    }
    return NULL;
}

static void give_up(struct bearer *bearer, struct letter *letter)
{
    log_warning("job %s: its owner gets no report file: %s", letter->key.id,
                letter->trouble.text);
    drop(bearer, letter);
}

void bearer_post(struct bearer *bearer, const json_t *report, int64_t now_ms)
{
    const json_t *job = json_object_get(report, "job");
    Pb__JobKey key = jobkey_of_report(report);
    char *text = fitting_text(report);
    struct letter *letter;

    if (!text) {
        log_warning("job %s: its report is too large for a file", key.id);
        return;
    }
    letter = find(bearer, &key);
    if (!letter) {
        letter = xcalloc(1, sizeof(*letter));
        letter->key = jobkey_copy(&key);
        error_set(&letter->trouble, "none of its nodes was reached");
        LL_APPEND(bearer->letters, letter);
        bearer->count++;
    }
    empty(bearer, letter);
    letter->json = text;
    letter->bytes = strlen(text);
    bearer->bytes += letter->bytes;
    address(letter, json_object_get(job, "nodes"));
    letter->posted_ms = letter->due_ms = now_ms;
    letter->rest_ms = FIRST_REST_MS;
    letter->outdated = true;
    while (bearer->letters &&
           (bearer->count > MAX_LETTERS || bearer->bytes > MAX_BYTES))
        give_up(bearer, bearer->letters);
}

static void recall(struct letter *letter)
{
    free(letter->holder);
    letter->holder = NULL;
}

void bearer_take_receipt(struct bearer *bearer, const char *node,
                         const Pb__OwnerReceipt *receipt)
{
    struct letter *letter = find(bearer, receipt->job);

    if (!letter || letter->number != receipt->number ||
        !text_equal(letter->holder, node))
        return;
    recall(letter);
    if (receipt->error) {
        log_info("job %s: %s: %s", letter->key.id, node, receipt->error);
        error_set(&letter->trouble, "%s: %s", node, receipt->error);
    } else if (!letter->outdated) {
        drop(bearer, letter);
    }
}

static void dispatch(struct bearer *bearer, struct letter *letter,
                     int64_t now_ms)
{
    Pb__OwnerReport message = PB__OWNER_REPORT__INIT;

    message.number = letter->number = ++bearer->last_number;
    message.job = &letter->key;
    message.json = letter->json;
    while (letter->next_node < letter->node_count) {
        const char *node = letter->nodes[letter->next_node++];

        if (bearer->owner.send(bearer->owner.owner, node, &message.base) == 0) {
            letter->holder = xstrdup(node);
            letter->sent_ms = now_ms;
            letter->outdated = false;
            return;
        }
    }
    letter->next_node = 0;
    letter->due_ms = now_ms + letter->rest_ms;
    letter->rest_ms = MIN(2 * letter->rest_ms, MAX_REST_MS);
}

static bool is_lost(const struct bearer *bearer, const struct letter *letter,
                    int64_t now_ms)
{
    int64_t connected_ms =
        bearer->owner.connected_ms(bearer->owner.owner, letter->holder);

    return connected_ms < 0 || connected_ms > letter->sent_ms ||
           now_ms - letter->sent_ms >= BEARER_RECEIPT_MS;
}

void bearer_tick(struct bearer *bearer, int64_t now_ms)
{
    struct letter *letter;
    struct letter *next;

    LL_FOREACH_SAFE (bearer->letters, letter, next) {
        if (letter->holder && is_lost(bearer, letter, now_ms))
            recall(letter);
        if (now_ms - letter->posted_ms >= BEARER_LIFE_MS)
            give_up(bearer, letter);
        else if (!letter->holder && now_ms >= letter->due_ms)
            dispatch(bearer, letter, now_ms);
    }
}
