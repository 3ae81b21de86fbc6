/* field.h - members of a report that may have been edited or damaged. Every
 * function accepts NULL, and takes a member of the wrong type as missing. */
#ifndef COMMON_FIELD_H
#define COMMON_FIELD_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/arena.h"
#include "common/rankset.h"

/* A table's cell that has no value. */
#define FIELD_NONE "-"

#define FIELD_NAME_WIDTH 40

/* A scrubbed copy of a string, or NULL if value is not one or is empty. */
const char *field_string(struct arena *arena, const json_t *value);

/* As field_string(), for a member. */
const char *field_text(struct arena *arena, const json_t *object,
                       const char *key);

/* As field_text(), with otherwise in place of NULL. */
const char *field_text_or(struct arena *arena, const json_t *object,
                          const char *key, const char *otherwise);

/* As field_text(), with FIELD_NONE in place of NULL. */
const char *field_cell(struct arena *arena, const json_t *object,
                       const char *key);

/* As field_text_or(), cut to FIELD_NAME_WIDTH. */
const char *field_name(struct arena *arena, const json_t *object,
                       const char *key, const char *otherwise);

/* A string member as it is, or NULL. It is not fit for a terminal. */
const char *field_raw(const json_t *object, const char *key);

/* Whether the member is that string. */
bool field_is(const json_t *object, const char *key, const char *text);

bool field_flag(const json_t *object, const char *key);

/* 0 if it is missing or negative. */
uint32_t field_count(const json_t *object, const char *key);

/* Of an integer too. 0 if it is missing. */
double field_real(const json_t *object, const char *key);

/* Empty if it is missing or malformed. The arena owns it: never clear it. */
struct rankset field_ranks(struct arena *arena, const json_t *object,
                           const char *key);

/* An array of node names as by hostlist_text(). "" if it is missing. */
const char *field_nodes(struct arena *arena, const json_t *object,
                        const char *key, size_t max_bytes);

/* Scrubbed copies of the strings in an array. Sets *count. */
const char **field_list(struct arena *arena, const json_t *object,
                        const char *key, size_t *count);

/* A time as "2026-03-01 14:30" in the local zone, or FIELD_NONE. */
const char *field_minute(struct arena *arena, const json_t *object,
                         const char *key);

/* The time between two members, or NULL if it is not known. */
const char *field_time_between(struct arena *arena, const json_t *object,
                               const char *from, const char *to);

/* "job 4711". */
const char *field_job_title(struct arena *arena, const json_t *job);

/* A job's owner by name, or else by uid. */
const char *field_owner(struct arena *arena, const json_t *job);

/* How long ago a job started, or FIELD_NONE. */
const char *field_age(struct arena *arena, const json_t *job);

/* "ranks 0-1", or for a paste "2 processes (pid 51, pid 52)". */
const char *field_culprits(struct arena *arena, const json_t *incident);

#endif
