#include "agent/files/ledger.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/files/records.h"
#include "common/base/text.h"

enum {
    /* Less is a lock, a heartbeat or a line of a log, unless it is held open
     * for writing or named like a checkpoint. */
    BULK_BYTES = 4096,
    /* Progress this soon after a write may be the end of that checkpoint. */
    SETTLING_MS = 500,
};

struct ledger {
    struct records records;
    int64_t previous_ms; /* the time of the look before this one */
    int64_t moved_ms;
    int64_t maybe_moved_ms; /* in a file that no rank is known to have held */
    uint64_t stirred_at;    /* the last look at which a file was written */
    uint64_t opened_at;     /* the last look at which a checkpoint was opened */
    bool any_held;
};

struct ledger *ledger_create(const struct hints *hints, uint32_t size,
                             int64_t since_ms)
{
    struct ledger *ledger = xcalloc(1, sizeof(*ledger));

    ledger->records =
        (struct records){.hints = hints, .size = size, .since_ms = since_ms};
    ledger->records.now_ms = since_ms;
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    records_clear(&ledger->records);
    free(ledger);
}

void ledger_begin(struct ledger *ledger, uint32_t local_size, int64_t now_ms)
{
    ledger->records.look++;
    ledger->records.local_size = local_size;
    ledger->previous_ms = ledger->records.now_ms;
    ledger->records.now_ms = now_ms;
    ledger->maybe_moved_ms = 0;
}

static void touch(struct record *record)
{
    if (record->set)
        record->set->changed = true;
}

/* Files that were there before their kind was known to be a checkpoint. */
static void adopt_kin(struct records *records, uint64_t family)
{
    for (const struct file_set *set = records->sets; set; set = set->next) {
        if (set->family == family)
            return;
    }
    for (struct record *each = records->table; each; each = each->hh.next) {
        if (!each->set && !each->hint.temporary && !each->held &&
            each->modified_ms && !each->retired &&
            hints_family(each->path) == family)
            records_join(records, each);
    }
}

static void begin_writing(struct ledger *ledger, struct record *record,
                          int64_t began_ms)
{
    struct records *records = &ledger->records;

    records_leave(records, record);
    record->began_ms = began_ms;
    record->written_at = ledger->records.look;
    record->ours = record->held;
    record->renamed = record->abandoned = record->capped = false;
    record->released = false;
    record->retired = true;
    record->shortage = PB__SHORTAGE__NO_SHORTAGE;
    ledger->stirred_at = ledger->records.look;
    if (!record->hint.temporary && !record->hint.checkpoint) {
        record->retired = false;
        return;
    }
    adopt_kin(records, hints_family(record->path));
    records_join(records, record);
}

/* Whether a change belongs to the writing that was seen before. */
static bool continues(const struct record *record, const Pb__FileStatus *status)
{
    if (!record->written_at || record->renamed ||
        (!record->set && record->hint.checkpoint))
        return false;
    return record->unclosed || record->held || !record->modified_ms ||
           (status->bytes > record->bytes &&
            status->modified_ms < record->modified_ms + RECORDS_GAP_MS);
}

/* Returns whether the world has written the file since it was last seen. */
static bool observe(struct ledger *ledger, struct record *record,
                    const Pb__FileStatus *status)
{
    bool changed = status->modified_ms != record->modified_ms ||
                   status->bytes != record->bytes;
    bool old = !record->modified_ms && !record->written_at &&
               status->modified_ms < ledger->records.since_ms;
    bool fresh = changed && !old && !continues(record, status);
    int64_t opened_ms = record->opened_ms;

    if (fresh)
        records_leave(&ledger->records, record);
    record->bytes = status->bytes;
    record->modified_ms = status->modified_ms;
    /* An event is read some time after it has happened. */
    if (old || record->began_ms > status->modified_ms)
        record->began_ms = status->modified_ms;
    if (!changed || old)
        return false;
    if (fresh)
        begin_writing(ledger, record,
                      opened_ms && opened_ms < status->modified_ms
                          ? opened_ms
                          : status->modified_ms);
    record->opened_ms = 0;
    record->written_at = ledger->stirred_at = ledger->records.look;
    touch(record);
    return true;
}

/* A server's clock may differ from ours. */
static int64_t plausible(const struct ledger *ledger, int64_t modified_ms)
{
    if (modified_ms < ledger->previous_ms)
        return ledger->previous_ms;
    return modified_ms < ledger->records.now_ms ? modified_ms
                                                : ledger->records.now_ms;
}

static void take_status(struct ledger *ledger, struct record *record,
                        const Pb__FileStatus *status)
{
    bool telling = record->hint.checkpoint ||
                   (record->unclosed && !record->hint.temporary);
    uint64_t enough = record->bytes + (telling ? 1 : BULK_BYTES);

    if (status && observe(ledger, record, status) &&
        (status->bytes >= enough || record->hint.checkpoint))
        ledger->maybe_moved_ms = plausible(ledger, status->modified_ms);
}

static void move_record(struct ledger *ledger, struct record *record,
                        const char *to)
{
    bool was_temporary = record->hint.temporary;

    /* Moving its directories can make a path longer and longer. */
    if (!to || strlen(to) >= PATH_MAX) {
        records_remove(&ledger->records, record);
        return;
    }
    records_rename(&ledger->records, record, to);
    record->renamed |= was_temporary && !record->hint.temporary;
    touch(record);
    if (record->hint.ignored)
        records_remove(&ledger->records, record);
    else if (!record->set && record->written_at && record->hint.checkpoint)
        records_join(&ledger->records, record);
}

static void move_directory(struct ledger *ledger, const char *from,
                           const char *to)
{
    struct arena *arena = arena_create();
    const char *prefix = arena_printf(arena, "%s/", from);
    char **paths = NULL;
    size_t count = 0;

    for (struct record *each = ledger->records.table; each;
         each = each->hh.next) {
        if (text_starts_with(each->path, prefix))
            ARENA_APPEND(arena, paths, count, arena_strdup(arena, each->path));
    }
    for (size_t i = 0; i < count; i++) {
        struct record *record = records_find(&ledger->records, paths[i]);

        if (!record)
            continue;
        record->unclosed = false;
        move_record(
            ledger, record,
            to ? arena_printf(arena, "%s%s", to, paths[i] + strlen(from))
               : NULL);
    }
    arena_destroy(arena);
}

static void take_rename(struct ledger *ledger, const Pb__FileEvent *event)
{
    struct records *records = &ledger->records;
    struct record *record = event->status ? records_get(records, event->path)
                                          : records_find(records, event->path);

    if (!record) {
        move_directory(ledger, event->path, event->to);
        return;
    }
    /* Its size was not to be had under a name that it no longer has. */
    if (record->hint.temporary || !record->modified_ms) {
        record->unclosed = record->written_at != 0;
        take_status(ledger, record, event->status);
    }
    record->unclosed = false;
    move_record(ledger, record, event->to);
}

static void take_creation(struct ledger *ledger, struct record *record,
                          const Pb__FileEvent *event)
{
    /* A listing or a descriptor has shown it first. */
    if (record->written_at && !record->renamed) {
        record->unclosed = true;
        return;
    }
    records_leave(&ledger->records, record);
    record->modified_ms = 0;
    record->bytes = 0;
    begin_writing(ledger, record, event->at_ms);
    record->unclosed = true;
}

void ledger_event(struct ledger *ledger, const Pb__FileEvent *event)
{
    struct record *record;

    if (event->change == PB__FILE_CHANGE__FILE_RENAMED) {
        take_rename(ledger, event);
        return;
    }
    record = records_get(&ledger->records, event->path);
    if (!record)
        return;
    switch (event->change) {
    case PB__FILE_CHANGE__FILE_REMOVED:
        records_remove(&ledger->records, record);
        return;
    case PB__FILE_CHANGE__FILE_OPENED:
        record->opened_ms = event->at_ms;
        record->unsettled = true;
        ledger->opened_at = ledger->records.look;
        return;
    case PB__FILE_CHANGE__FILE_CREATED:
        take_creation(ledger, record, event);
        break;
    default:
        break;
    }
    take_status(ledger, record, event->status);
    if (event->change == PB__FILE_CHANGE__FILE_CLOSED) {
        if (record->unclosed)
            record->written_at = ledger->stirred_at = ledger->records.look;
        record->unclosed = record->unsettled = false;
        record->released = event->writer_lives;
        record->shortage = event->shortage;
        touch(record);
    }
}

static void note_movement(struct ledger *ledger, int64_t moved_ms)
{
    if (moved_ms > ledger->moved_ms)
        ledger->moved_ms = moved_ms;
}

void ledger_answer(struct ledger *ledger, const char *path,
                   const struct holding *holding, const Pb__FileAnswer *answer)
{
    struct record *record = records_find(&ledger->records, path);
    const Pb__FileStatus *status = answer->status;

    if (answer->missing && record && !record->held) {
        records_remove(&ledger->records, record);
        record = NULL;
    }
    if (!status || (!holding && !record))
        return;
    if (!holding) {
        if (status->modified_ms > record->modified_ms)
            take_status(ledger, record, status);
        return;
    }
    if (answer->touched && holding->busy && status->bytes > BULK_BYTES)
        note_movement(ledger, ledger->records.now_ms);
    if (!holding->writable || holding->deleted)
        return;
    record = records_get(&ledger->records, path);
    /* Events are newer than answers. */
    if (record && status->modified_ms >= record->modified_ms &&
        observe(ledger, record, status))
        note_movement(ledger, plausible(ledger, status->modified_ms));
}

static void take_holding(struct ledger *ledger, const struct holding *holding)
{
    struct record *record = records_find(&ledger->records, holding->path);

    if (holding->advanced)
        note_movement(ledger, ledger->records.now_ms);
    if (!holding->writable || !record || !record->written_at)
        return;
    /* Merely opened again, and not written: a restart may do that. */
    if (!record->held &&
        (record->renamed ||
         record->opened_ms > record->modified_ms + RECORDS_GAP_MS))
        return;
    if (!record->held || !rankset_has(&record->owners, holding->rank))
        touch(record);
    record->held = record->ours = ledger->any_held = true;
    record->held_at = ledger->records.look;
    record->holder = holding->pid;
    record->unsettled = false;
    rankset_add(&record->owners, holding->rank);
}

static void settle(struct ledger *ledger, struct record *record,
                   const struct holdings *holdings, bool (*lives)(pid_t pid))
{
    if (record->held && record->held_at != ledger->records.look) {
        record->held = record->unclosed = false;
        record->abandoned =
            !record->released && !record->renamed && !lives(record->holder);
        touch(record);
    }
    if (!record->written_at || record->written_at + 1 < ledger->records.look)
        return;
    /* The counters are read before the events, so they may show it late. */
    if (holdings->wrote && !record->ours && !record->unclosed) {
        record->ours = true;
        touch(record);
    }
    if (record->ours && record->bytes > 0 && record->set)
        record->capped = record->bytes == holdings->size_limit;
}

bool ledger_is_stirred(const struct ledger *ledger)
{
    return ledger->stirred_at + 1 >= ledger->records.look;
}

void ledger_end(struct ledger *ledger, const struct holdings *holdings,
                bool (*lives)(pid_t pid))
{
    bool any_held = ledger->any_held;

    ledger->any_held = false;
    for (size_t i = 0; i < holdings->count; i++)
        take_holding(ledger, &holdings->list[i]);
    if (holdings->wrote)
        note_movement(ledger, ledger->maybe_moved_ms);
    if (!any_held && !ledger_is_stirred(ledger))
        return;
    for (struct record *each = ledger->records.table; each;
         each = each->hh.next)
        settle(ledger, each, holdings, lives);
}

void ledger_note_progress(struct ledger *ledger, int64_t after_ms)
{
    ledger->records.advanced_ms = after_ms - SETTLING_MS;
}

int64_t ledger_moved_ms(const struct ledger *ledger)
{
    return ledger->moved_ms;
}

bool ledger_seeks_holder(const struct ledger *ledger)
{
    if (ledger->opened_at != ledger->records.look)
        return false;
    for (const struct record *each = ledger->records.table; each;
         each = each->hh.next) {
        if (each->unsettled && each->opened_ms >= ledger->previous_ms)
            return true;
        if (each->set && each->unclosed &&
            each->written_at == ledger->records.look)
            return true;
    }
    return false;
}

char **ledger_partial(const struct ledger *ledger, size_t max, size_t *count,
                      struct arena *arena)
{
    return records_partial(&ledger->records, max, count, arena);
}

void ledger_report(struct ledger *ledger, bool all, Pb__Files *files,
                   struct arena *arena)
{
    records_report(&ledger->records, all, files, arena);
}
