/* store.h - jobs, worlds and incidents in SQLite. Reports go in and come out
 * as JSON that follows report.schema.json. Calls may block on the disk, and a
 * store serves one thread at a time. */
#ifndef COMMON_STORE_H
#define COMMON_STORE_H

#include <jansson.h>
#include <stdint.h>

#include "common/base/error.h"

/* The "format" member of reports. */
#define STORE_REPORT_FORMAT 1

struct store;

/* Opens the database at path for writing, creating or migrating it. It must be
 * on a local file system. Returns NULL on failure. */
struct store *store_open(const char *path, struct error *err);

/* The same for a database that is thrown away, and so waits for no disk. */
struct store *store_open_scratch(const char *path, struct error *err);

/* An empty store in memory. Returns NULL on failure. */
struct store *store_open_memory(struct error *err);

/* Opens a database that another process may be writing, as it is at this
 * moment, for store_write_archive(). Neither changes it nor holds up the
 * writer. Reads all of it, and returns NULL if it is damaged, not ours or too
 * new. */
struct store *store_open_snapshot(const char *path, struct error *err);

/* Loads a file that store_write_archive() wrote into memory, and migrates it
 * there. Takes no lock and never changes the file, so it is safe on NFS and
 * while the run goes on. Returns NULL on failure; err names the file. */
struct store *store_open_archive(const char *path, struct error *err);

/* Accepts NULL. */
void store_close(struct store *store);

/* Adds or replaces, in one transaction, the report's job and such worlds,
 * incidents and notices as it holds. Worlds and incidents that it leaves out
 * stay. Returns 0, or -1 with nothing changed, and errno EAGAIN if the disk is
 * at fault and not the report. */
int store_put(struct store *store, const json_t *report, struct error *err);

/* Writes more for a report that is being put. Returns 0, or -1 with errno as
 * store_put() sets it. */
typedef int store_also_fn(struct store *store, const json_t *report,
                          const json_t *argument, struct error *err);

/* As store_put(), and then also, unless that is NULL, in the same transaction.
 */
int store_put_and(struct store *store, const json_t *report,
                  store_also_fn *also, const json_t *argument,
                  struct error *err);

/* Makes one transaction of the puts that follow, up to store_end_group(). Until
 * then none is durable, and one that fails may leave a part behind. Returns 0,
 * or -1 with no group begun. */
int store_begin_group(struct store *store, struct error *err);

/* Commits the group if rc is 0. Returns 0, or -1 with all of it undone. */
int store_end_group(struct store *store, int rc, struct error *err);

/* An array of the jobs' serial numbers, the latest start first. The caller
 * owns it. Returns NULL on failure. */
json_t *store_list_jobs(struct store *store, struct error *err);

/* The same for the jobs whose end has not been seen. */
json_t *store_list_running(struct store *store, struct error *err);

/* The serial number of a job, 0 if there is none, or -1 on failure. */
int64_t store_find_job(struct store *store, const char *cluster, const char *id,
                       uint32_t uid, uint32_t attempt, struct error *err);

#define STORE_ANY (-1)

struct store_filter {
    const char *cluster;
    const char *id;
    int64_t uid;     /* or STORE_ANY */
    int64_t attempt; /* or STORE_ANY */
};

/* An array of the "job" of the reports that fit: a few, those first that a
 * scheduler vouches for. The caller owns it. Returns NULL on failure. */
json_t *store_find_claims(struct store *store,
                          const struct store_filter *filter, struct error *err);

/* No incident, stored or deleted, has a higher id. Returns -1 on failure. */
int64_t store_last_incident_id(struct store *store, struct error *err);

/* The whole report of a job: format, job, incidents, worlds and notices. The
 * caller owns it. Returns NULL on failure. */
json_t *store_get_report(struct store *store, int64_t serial,
                         struct error *err);

/* Replaces the file at path with a copy of the store, at once or not at all.
 * Creates missing directories, for the owner alone. Until the copy is whole it
 * has the name ".NAME.XXXXXX". Returns 0 or -1. */
int store_write_archive(struct store *store, const char *path,
                        struct error *err);

#endif
