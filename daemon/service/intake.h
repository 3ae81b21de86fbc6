/* intake.h - turns what agents say into the life of jobs. */
#ifndef DAEMON_INTAKE_H
#define DAEMON_INTAKE_H

#include "daemon/service/service.h"

/* Takes up the jobs that were running when the daemon last stopped. Returns 0
 * or -1. */
int intake_restore(struct service *service, struct error *err);

/* For a Report, JobStart, Spooled or UnknownWorld. Ignores other messages. */
void intake_message(struct service *service, const char *node,
                    const ProtobufCMessage *message);

/* Stores the job's end, and then forgets the job. */
void intake_close(struct service *service, struct job *job,
                  const Pb__JobEnd *end);

#endif
