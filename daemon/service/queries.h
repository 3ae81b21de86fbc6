/* queries.h - commands' questions, and the one table of who may ask what. */
#ifndef DAEMON_QUERIES_H
#define DAEMON_QUERIES_H

#include "daemon/service/service.h"

enum query_fault {
    QUERY_UNAVAILABLE, /* through no fault of the caller's */
    QUERY_MISTAKEN,
    QUERY_TOO_LATE, /* for the job */
    QUERY_TOO_MANY,
};

struct query_failure {
    enum query_fault fault;
    const char *text;
};

struct query_caller {
    uint32_t uid;
    const char *node; /* NULL over HTTP */
    /* Called once, perhaps at once, with one of result and failure. Not called
     * for a query that waits for the store when the daemon stops. */
    void (*on_end)(void *owner, const json_t *result,
                   const struct query_failure *failure);
    void *owner;
};

/* It lives until it is answered, which may be later. */
struct query {
    struct service *service;
    json_t *arguments; /* an object */
    uint32_t uid;      /* of the caller */
    bool admin;
    struct query_caller caller;
};

/* A verb's handler ends each query with one of the functions below. */
typedef void query_fn(struct query *query);

/* Takes over arguments. caller->node must last until the end. */
void queries_ask(struct service *service, const char *name, json_t *arguments,
                 const struct query_caller *caller);

/* The same for a command's query, which node's agent has passed on. */
void queries_take(struct service *service, const char *node,
                  const Pb__Query *message);

void query_answer(struct query *query, const json_t *result);
void query_fail(struct query *query, const char *format, ...) PRINTF_LIKE(2, 3);

/* As query_fail(), when the cause lies with what was asked. */
void query_refuse(struct query *query, enum query_fault fault,
                  const char *format, ...) PRINTF_LIKE(3, 4);

/* With a task's outcome. */
recorder_done_fn query_end_with;

/* Answers with what task returns on the writer's thread, after the writes that
 * wait there. Its argument is the query's, with "uid" and "admin" set to the
 * caller's. */
void query_hand_to_store(struct query *query, recorder_task_fn *task);

/* The same for a short task that only reads. It waits for no write and for no
 * search of the history, and sees what has been committed. */
void query_read_store(struct query *query, recorder_task_fn *task);

/* Whether the caller may know of a job of uid's. */
bool query_may_see(const struct query *query, uint32_t uid);

#endif
