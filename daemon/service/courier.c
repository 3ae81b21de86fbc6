#include "daemon/service/courier.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/field.h"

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
    struct letter *prev;
    struct letter *next;
};

struct courier {
    struct courier_owner owner;
    struct letter *letters;
    size_t count;
    size_t bytes;
    uint64_t last_number;
};

struct courier *courier_create(const struct courier_owner *owner)
{
    struct courier *courier = xcalloc(1, sizeof(*courier));

    courier->owner = *owner;
    return courier;
}

static void empty(struct courier *courier, struct letter *letter)
{
    courier->bytes -= letter->bytes;
    free(letter->json);
    while (letter->node_count > 0)
        free(letter->nodes[--letter->node_count]);
}

static void drop(struct courier *courier, struct letter *letter)
{
    DL_DELETE(courier->letters, letter);
    courier->count--;
    empty(courier, letter);
    free(letter->holder);
    free(letter->key.id);
    free(letter);
}

void courier_destroy(struct courier *courier)
{
    while (courier && courier->letters)
        drop(courier, courier->letters);
    free(courier);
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

bool courier_is_news(const json_t *report)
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

/* The caller frees the result. NULL if it cannot be made to fit. */
static char *fitting_text(const json_t *report)
{
    char *text = xcheck(json_dumps(report, JSON_COMPACT));
    json_t *copy = NULL;

    while (text && strlen(text) > COURIER_MAX_REPORT_BYTES) {
        free(text);
        if (!copy)
            copy = xcheck(json_deep_copy(report));
        text = shorten(copy) ? xcheck(json_dumps(copy, JSON_COMPACT)) : NULL;
    }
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

static struct letter *find(const struct courier *courier, const Pb__JobKey *key)
{
    for (struct letter *each = courier->letters; each; each = each->next) {
        if (each->key.uid == key->uid && each->key.attempt == key->attempt &&
            text_equal(each->key.id, key->id))
            return each;
    }
    return NULL;
}

static void give_up(struct courier *courier, struct letter *letter)
{
    log_warning("job %s: its owner gets no report file: %s", letter->key.id,
                letter->trouble.text);
    drop(courier, letter);
}

void courier_post(struct courier *courier, const json_t *report, int64_t now_ms)
{
    const json_t *job = json_object_get(report, "job");
    Pb__JobKey key = PB__JOB_KEY__INIT;
    char *text = fitting_text(report);
    struct letter *letter;

    key.id = (char *)json_string_value(json_object_get(job, "id"));
    key.uid = (uint32_t)json_integer_value(json_object_get(job, "uid"));
    key.attempt = field_count(job, "attempt");
    if (!text) {
        log_warning("job %s: its report is too large for a file", key.id);
        return;
    }
    letter = find(courier, &key);
    if (!letter) {
        letter = xcalloc(1, sizeof(*letter));
        letter->key = key;
        letter->key.id = xstrdup(key.id);
        error_set(&letter->trouble, "none of its nodes was reached");
        DL_APPEND(courier->letters, letter);
        courier->count++;
    }
    empty(courier, letter);
    letter->json = text;
    letter->bytes = strlen(text);
    courier->bytes += letter->bytes;
    address(letter, json_object_get(job, "nodes"));
    letter->posted_ms = letter->due_ms = now_ms;
    letter->rest_ms = FIRST_REST_MS;
    letter->outdated = true;
    while (courier->letters &&
           (courier->count > MAX_LETTERS || courier->bytes > MAX_BYTES))
        give_up(courier, courier->letters);
}

static void recall(struct letter *letter)
{
    free(letter->holder);
    letter->holder = NULL;
}

void courier_take_receipt(struct courier *courier, const char *node,
                          const Pb__OwnerReceipt *receipt)
{
    struct letter *letter = find(courier, receipt->job);

    if (!letter || letter->number != receipt->number ||
        !text_equal(letter->holder, node))
        return;
    recall(letter);
    if (receipt->error) {
        log_info("job %s: %s: %s", letter->key.id, node, receipt->error);
        error_set(&letter->trouble, "%s: %s", node, receipt->error);
    } else if (!letter->outdated) {
        drop(courier, letter);
    }
}

static void dispatch(struct courier *courier, struct letter *letter,
                     int64_t now_ms)
{
    Pb__OwnerReport message = PB__OWNER_REPORT__INIT;

    message.number = letter->number = ++courier->last_number;
    message.job = &letter->key;
    message.json = letter->json;
    while (letter->next_node < letter->node_count) {
        const char *node = letter->nodes[letter->next_node++];

        if (courier->owner.send(courier->owner.owner, node, &message.base) ==
            0) {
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

static bool is_lost(const struct courier *courier, const struct letter *letter,
                    int64_t now_ms)
{
    int64_t connected_ms =
        courier->owner.connected_ms(courier->owner.owner, letter->holder);

    return connected_ms < 0 || connected_ms > letter->sent_ms ||
           now_ms - letter->sent_ms >= COURIER_RECEIPT_MS;
}

void courier_tick(struct courier *courier, int64_t now_ms)
{
    struct letter *letter;
    struct letter *next;

    DL_FOREACH_SAFE (courier->letters, letter, next) {
        if (letter->holder && is_lost(courier, letter, now_ms))
            recall(letter);
        if (now_ms - letter->posted_ms >= COURIER_LIFE_MS)
            give_up(courier, letter);
        else if (!letter->holder && now_ms >= letter->due_ms)
            dispatch(courier, letter, now_ms);
    }
}
