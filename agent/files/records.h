/* records.h - the ledger's own view of files, and of the sets that they form.
 * Times are on the wall clock, as files' times are. */
#ifndef AGENT_FILES_RECORDS_H
#define AGENT_FILES_RECORDS_H

#include <uthash.h>

#include "agent/files/hints.h"
#include "common/rankset.h"
#include "wire.pb-c.h"

#define RECORDS_MAX_FILES 8192
#define RECORDS_MAX_SETS 256
/* Writes that are further apart belong to different checkpoints. */
#define RECORDS_GAP_MS 2000

struct record {
    char *path;
    struct hint hint;
    struct file_set *set; /* NULL unless it is part of a checkpoint */
    uint64_t bytes;
    int64_t modified_ms; /* 0 until it has been seen */
    int64_t opened_ms;   /* by anyone, since it was last modified; or 0 */
    int64_t began_ms;
    uint64_t written_at; /* the number of the look that saw that; or 0 */
    bool ours;           /* not another program's, in the same directory */
    bool unclosed;       /* created, and no close has been seen */
    bool held;           /* a rank has it open for writing */
    bool released;       /* closed by a writer that lived on */
    bool abandoned;      /* its writer ended with it open */
    bool unsettled;      /* opened, and neither closed nor held since */
    bool retired;        /* it has been in a set, so none adopts it */
    uint64_t held_at;    /* the last look at which it was held */
    bool renamed;
    bool capped;           /* it is as large as its writer's limit allows */
    Pb__Shortage shortage; /* when it was closed */
    uint32_t number;       /* in its name, if its set's files differ in one */
    bool numbered;
    pid_t holder;
    struct rankset owners;
    struct record *set_prev, *set_next;
    UT_hash_handle hh;
};

/* Files with one pattern of names that were written together. */
struct file_set {
    uint64_t id;
    uint64_t family;
    struct record *files; /* a list; never empty */
    char *first_name;     /* the path that its first file began under */
    /* Where in that is the number that its files differ in, or 0. */
    size_t number_start;
    struct rankset numbers;
    /* How far its first file lay below the directory that is the checkpoint.
     * 0 if there is no such directory. */
    size_t depth;
    bool earlier; /* written before the world began */
    bool changed; /* since it was last reported */
    struct file_set *prev, *next;
};

/* Start from {0} with the first three members set. */
struct records {
    const struct hints *hints;
    uint32_t size;         /* of the world */
    int64_t since_ms;      /* when it began */
    uint64_t look;         /* the number of the present one, from 1 */
    int64_t now_ms;        /* its time */
    uint32_t local_size;   /* its ranks on this node */
    int64_t advanced_ms;   /* it made progress well after this time */
    struct record *table;  /* by path, oldest first */
    struct file_set *sets; /* a list, oldest first */
    size_t set_count;
    uint64_t last_id;
    /* What became of the sets that were dissolved since the last report. */
    struct arena *arena;
    Pb__FileSet **dissolved;
    size_t dissolved_count;
};

void records_clear(struct records *records);

struct record *records_find(const struct records *records, const char *path);

/* Finds or adds one. Adding may remove the oldest that is in no set. NULL if
 * there is no room. */
struct record *records_get(struct records *records, const char *path);

/* Puts record, which is in none, in the set that it fits, or in a new one. */
void records_join(struct records *records, struct record *record);

/* Takes record out of its set, if any. A complete set is lost with it. */
void records_leave(struct records *records, struct record *record);

void records_remove(struct records *records, struct record *record);

/* Replaces any record that has that path. */
void records_rename(struct records *records, struct record *record,
                    const char *path);

/* Whether a checkpoint's file is still to be finished, or never will be. */
bool record_is_partial(const struct record *record);

/* When the set's first file was begun, and when its last was modified. */
int64_t set_began_ms(const struct file_set *set);
int64_t set_ended_ms(const struct file_set *set);

/* summary.c: NULL if none of its files is ours. */
Pb__FileSet *set_summary(const struct records *records,
                         const struct file_set *set, struct arena *arena);

/* summary.c: as ledger_partial() and ledger_report(). */
char **records_partial(const struct records *records, size_t max, size_t *count,
                       struct arena *arena);
void records_report(struct records *records, bool all, Pb__Files *files,
                    struct arena *arena);

#endif
