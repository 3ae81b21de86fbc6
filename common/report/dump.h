/* dump.h - stacks that were taken on demand, with no verdict on them. */
#ifndef COMMON_DUMP_H
#define COMMON_DUMP_H

#include "common/report/render.h"

/* dump is as "dump" in report.schema.json. */
void dump_render(FILE *out, const json_t *dump,
                 const struct render_style *style);

#endif
