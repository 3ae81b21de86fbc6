/* queries.h - commands' questions, and the one table of who may ask what. */
#ifndef DAEMON_QUERIES_H
#define DAEMON_QUERIES_H

#include "daemon/service/service.h"

/* It lives until it is answered, which may be later. */
struct query {
    struct service *service;
    json_t *arguments; /* an object */
    uint32_t uid;      /* of the caller */
    bool admin;
    char *node;
    uint64_t id;
};

/* A verb's handler ends each query with one of the three functions below. */
typedef void query_fn(struct query *query);

void queries_take(struct service *service, const char *node,
                  const Pb__Query *message);

void query_answer(struct query *query, const json_t *result);
void query_fail(struct query *query, const char *format, ...) PRINTF_LIKE(2, 3);

/* Answers with what task returns on the store's thread. Its argument is the
 * query's, with "uid" and "admin" set to the caller's. */
void query_hand_to_store(struct query *query, recorder_task_fn *task);

/* Whether the caller may know of a job of uid's. */
bool query_may_see(const struct query *query, uint32_t uid);

#endif
