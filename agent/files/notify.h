/* notify.h - in a worker: what happens to the files in some directories.
 *
 * It follows new subdirectories, and forgets the oldest to stay in its bound.
 * It opens no file, and lists only directories whose access time stays. */
#ifndef AGENT_NOTIFY_H
#define AGENT_NOTIFY_H

#include "agent/files/hints.h"
#include "worker.pb-c.h"

#define NOTIFY_MAX_EVENTS 8192

struct notify;

/* hints must outlive the result. writer_lives is asked as a file is closed. */
struct notify *notify_create(const struct hints *hints,
                             bool (*writer_lives)(const char *path));

/* Accepts NULL. */
void notify_destroy(struct notify *notify);

/* Readable when notify_read() has work. -1 if the kernel refuses inotify. */
int notify_descriptor(const struct notify *notify);

/* Watches and lists a directory, unless it is watched already, and those that
 * lie up to depth levels below it. */
void notify_watch(struct notify *notify, const char *directory, int depth);

/* Lists all the directories again, if events may have been missed. */
void notify_catch_up(struct notify *notify);

/* Gathers what the kernel has queued. */
void notify_read(struct notify *notify);

/* Moves the events gathered so far, oldest first, into reply and arena. */
void notify_take(struct notify *notify, Pb__FilesReply *reply,
                 struct arena *arena);

/* NULL unless path is a regular file. flags are those of statx(). */
Pb__FileStatus *notify_status(const char *path, int flags, struct arena *arena);

#endif
