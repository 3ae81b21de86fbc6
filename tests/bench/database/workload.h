/* workload.h - the made-up jobs of a large cluster, the same in every run. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include <jansson.h>
#include <stdint.h>

struct workload;

/* So many in a hundred jobs have an incident. */
struct workload *workload_create(int incident_percent);
void workload_destroy(struct workload *workload);

/* The last report of the next job, with its activity. The caller owns it. */
json_t *workload_next(struct workload *workload, int64_t ended_ms);

#endif
