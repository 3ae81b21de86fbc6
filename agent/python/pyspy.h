/* pyspy.h - the worker's side of reading Python frames: it runs py-spy, which
 * so has only the rights of the job's owner. */
#ifndef AGENT_PYSPY_H
#define AGENT_PYSPY_H

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

/* The processes of one request are read at the same time. */
#define PYSPY_AT_ONCE 4

/* Returns a script or an error for each process, within the request's time.
 * NULL if py-spy is there but must not be run. */
Pb__PythonReply *pyspy_dump(const Pb__PythonRequest *request,
                            struct arena *arena, struct error *err);

#endif
