/* worker.h - the agent's handle on a worker: a process with a job owner's
 * rights that reads the job's memory, mappings and ELF files, any of which may
 * block or be hostile. One thread at a time may use a handle. */
#ifndef AGENT_WORKER_H
#define AGENT_WORKER_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

struct worker;

/* The process starts with the first request. It runs program with the single
 * argument --worker, as uid, with the groups of the process asked about. */
struct worker *worker_create(const char *program, uid_t uid);

/* Kills the process without waiting for it. Accepts NULL. */
void worker_destroy(struct worker *worker);

/* From now on a deadline is put off by up to grace_ms, for as long as the
 * process is runnable: it is then short of CPU, and not stuck. */
void worker_set_grace(struct worker *worker, int grace_ms);

/* Returns within timeout_ms, and any grace. The reply has been validated and
 * holds the member that the task calls for. Returns NULL on failure, with errno
 * ETIMEDOUT if time ran out: that process is then killed and the next request
 * starts another, unless too many killed ones are still stuck. */
const Pb__WorkerReply *worker_ask(struct worker *worker,
                                  const Pb__WorkerRequest *request,
                                  int timeout_ms, struct arena *arena,
                                  struct error *err);

/* The same in three steps, for a request that needs no memory and is left to
 * take as long as it takes. Returns 0, or -1 with errno set. */
int worker_post(struct worker *worker, const Pb__WorkerRequest *request,
                struct arena *arena, struct error *err);

/* Whether the posted request has been answered, or has failed. */
bool worker_wait(struct worker *worker, int timeout_ms);

/* Once worker_wait() is true. The result is as that of worker_ask(). */
const Pb__WorkerReply *worker_collect(struct worker *worker, Pb__Task task,
                                      struct arena *arena, struct error *err);

/* The worker's own main function. Returns its exit status. */
int worker_main(void);

#endif
