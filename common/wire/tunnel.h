/* tunnel.h - many byte streams over the standard streams of one srun.
 *
 * srun copies its input to every task, and merges the tasks' output by lines,
 * as long as those are short. So bytes travel as "@jobpulse TASKS BASE64",
 * where TASKS is the sender, or the set of receivers. A line without bytes ends
 * its stream. Other lines are srun's own, or a prolog's. */
#ifndef COMMON_TUNNEL_H
#define COMMON_TUNNEL_H

#include <event2/buffer.h>
#include <stdbool.h>
#include <stdint.h>

/* With these, a line stays below the 1024 bytes at which Slurm cuts it. */
#define TUNNEL_LINE_BYTES 720

struct tunnel_line {
    char *text;        /* the whole line, if tasks is NULL */
    const char *tasks; /* within text; NULL if the line is not ours */
    size_t size;
    uint8_t bytes[TUNNEL_LINE_BYTES];
};

/* Appends one line. size is at most TUNNEL_LINE_BYTES. */
void tunnel_write(struct evbuffer *output, const char *tasks, const void *bytes,
                  size_t size);

/* Takes one line. Returns false if none is complete. Otherwise the caller frees
 * line->text. */
bool tunnel_read(struct evbuffer *input, struct tunnel_line *line);

#endif
