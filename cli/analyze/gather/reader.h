/* reader.h - gathers clean lines into traces. It touches no file. */
#ifndef CLI_ANALYZE_GATHER_READER_H
#define CLI_ANALYZE_GATHER_READER_H

#include "cli/analyze/gather/traces.h"
#include "cli/analyze/text/lines.h"

struct reader;

/* The traces will lie in arena, and outlive the reader. */
struct reader *reader_create(struct arena *arena);
void reader_destroy(struct reader *reader);

void reader_add(struct reader *reader, const struct line *line);

/* What was read, or NULL if a limit was passed. */
struct traces *reader_result(const struct reader *reader, struct error *err);

#endif
