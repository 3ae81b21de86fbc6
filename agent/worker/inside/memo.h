/* memo.h - the worker's side of the owner's report: the file itself. */
#ifndef AGENT_MEMO_H
#define AGENT_MEMO_H

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

/* Renders the report and puts it beside the output, at once or not at all.
 * Returns 0 or -1. It may block for ever. */
int memo_write(const Pb__MemoRequest *request, struct arena *arena,
               struct error *err);

#endif
