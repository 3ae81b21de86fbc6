#include "agent/worker/inside/memo.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/report/render.h"

#define ACL "system.posix_acl_access"

static char *file_name(const Pb__JobKey *job, struct arena *arena)
{
    char *name = job->attempt == 0
                     ? arena_printf(arena, "jobpulse-%s.txt", job->id)
                     : arena_printf(arena, "jobpulse-%s.attempt-%u.txt",
                                    job->id, job->attempt);

    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return name;
}

/* The file is private so far, and stays so wherever the output's mode alone
 * does not tell who may read it. */
static void share_like(int fd, const char *output)
{
    struct stat status;

    if (stat(output, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == geteuid() && getxattr(output, ACL, NULL, 0) <= 0 &&
        fgetxattr(fd, ACL, NULL, 0) <= 0 &&
        fchown(fd, (uid_t)-1, status.st_gid) == 0)
        fchmod(fd, status.st_mode & 0644);
}

/* Takes over fd. Returns 0, or -1 with errno set. */
static int fill(int fd, const json_t *report)
{
    const struct render_style style = {.columns = 100};
    FILE *out = xcheck(fdopen(fd, "w"));
    int rc;
    int cause;

    render_report(out, report, &style);
    rc = fflush(out) == 0 && !ferror(out) ? 0 : -1;
    cause = errno;
    if (fclose(out) != 0)
        return -1;
    errno = cause;
    return rc;
}

/* O_EXCL and a rename follow no link that is at either name. The temporary name
 * is fixed, so that the next try removes what a killed worker has left. */
static int replace(int directory, const char *name, const char *output,
                   const json_t *report, struct arena *arena)
{
    const char *temporary = arena_printf(arena, ".%s.new", name);
    int cause;
    int fd;

    unlinkat(directory, temporary, 0);
    fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                0600);
    if (fd < 0)
        return -1;
    share_like(fd, output);
    if (fill(fd, report) == 0 &&
        renameat(directory, temporary, directory, name) == 0)
        return 0;
    cause = errno;
    unlinkat(directory, temporary, 0);
    errno = cause;
    return -1;
}

static char *path_of(ProtobufCBinaryData bytes, struct arena *arena)
{
    return arena_printf(arena, "%.*s", (int)bytes.len,
                        bytes.len ? (const char *)bytes.data : "");
}

/* The output must be there: another node has another /tmp. NULL if there is no
 * place. */
static const char *find_place(const Pb__MemoRequest *request,
                              struct arena *arena)
{
    char *output = path_of(request->output, arena);
    struct stat status;

    if (stat(output, &status) == 0 && S_ISREG(status.st_mode))
        return dirname(output);
    return request->directory.len ? path_of(request->directory, arena) : NULL;
}

int memo_write(const Pb__MemoRequest *request, struct arena *arena,
               struct error *err)
{
    const char *place = find_place(request, arena);
    const char *name = file_name(request->job, arena);
    json_t *report;
    int directory;
    int rc = 0;

    if (!place)
        return error_set(err, "the job has no output file here");
    report = json_loads(request->json, 0, NULL);
    if (!report)
        return error_set(err, "the report is malformed");
    directory = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 ||
        replace(directory, name, path_of(request->output, arena), report,
                arena) < 0)
        rc = error_set(err, "writing %s/%s: %s", place, name, strerror(errno));
    if (directory >= 0)
        close(directory);
    json_decref(report);
    return rc;
}
