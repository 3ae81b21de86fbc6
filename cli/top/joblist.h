/* joblist.h - the page of jobs, from a job_list. */
#ifndef CLI_TOP_JOBLIST_H
#define CLI_TOP_JOBLIST_H

#include "common/report/page.h"

/* The lines that come before the first job. */
#define JOBLIST_HEAD_LINES 3

struct joblist_window {
    size_t first;
    size_t count;
    size_t chosen; /* SIZE_MAX for none */
};

/* Fits width, by leaving out the columns that matter least. */
void joblist_draw(struct page *page, int width, const json_t *list,
                  const struct joblist_window *window);

/* The tone of a job's "status". */
enum tone joblist_tone(const json_t *status);

/* The job's name or command. Never NULL. */
const char *joblist_name(struct arena *arena, const json_t *job);

#endif
