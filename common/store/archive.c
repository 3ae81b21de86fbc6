/* Archives are whole copies of a store. They are replaced and never changed,
 * so neither writers nor readers need the locks that NFS gets wrong. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/database.h"

#define MAX_ARCHIVE_MIB 1024

static int copy_database(sqlite3 *to, sqlite3 *from, struct error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    int code;

    if (!backup)
        return database_error(to, err);
    code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (code != SQLITE_DONE)
        return error_set(err, "%s", sqlite3_errstr(code));
    return 0;
}

static int check_file(const char *path, struct error *err)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return error_set(err, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, "it is not a regular file");
    if (status.st_size > (off_t)MAX_ARCHIVE_MIB << 20)
        return error_set(err, "it is over the limit of %d MiB",
                         MAX_ARCHIVE_MIB);
    return 0;
}

static int load(struct store *store, const char *path, struct error *err)
{
    sqlite3 *file = NULL;
    int version = 0;
    int rc = -1;

    if (check_file(path, err) < 0 ||
        database_connect(path, "mode=ro&immutable=1", &file, err) < 0 ||
        database_check(file, &version, err) < 0)
        goto out;
    if (version == 0) {
        error_set(err, "it is empty");
        goto out;
    }
    if (database_connect(path, "mode=memory", &store->db, err) == 0 &&
        copy_database(store->db, file, err) == 0)
        rc = database_migrate(store, err);
out:
    sqlite3_close(file);
    return rc;
}

struct store *store_open_archive(const char *path, struct error *err)
{
    struct store *store = xcalloc(1, sizeof(*store));
    struct error cause;

    if (load(store, path, &cause) == 0)
        return store;
    error_set(err, "reading %s: %s", path, cause.text);
    store_close(store);
    return NULL;
}

static int make_parents(const char *path, struct error *err)
{
    char *parent = xstrdup(path);
    int rc = 0;

    for (char *slash = strchr(parent, '/'); slash && rc == 0;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*parent && access(parent, F_OK) < 0 && mkdir(parent, 0700) < 0 &&
            errno != EEXIST)
            rc = error_set(err, "creating %s: %s", parent, strerror(errno));
        *slash = '/';
    }
    free(parent);
    return rc;
}

static int fill(struct store *store, const char *path, struct error *err)
{
    sqlite3 *file = NULL;
    int rc = -1;

    if (database_connect(path, "mode=rw&nolock=1", &file, err) == 0 &&
        database_run(file,
                     "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
                     err) == 0)
        rc = copy_database(file, store->db, err);
    sqlite3_close(file);
    return rc;
}

static int replace(struct store *store, const char *path, struct error *err)
{
    const char *name = text_basename(path);
    char *draft = xasprintf("%.*s.%s.XXXXXX", (int)(name - path), path, name);
    int fd = mkostemp(draft, O_CLOEXEC);
    int rc = -1;

    if (fd < 0) {
        error_set(err, "%s", strerror(errno));
        goto out;
    }
    rc = fill(store, draft, err);
    if (rc == 0 && (fsync(fd) < 0 || rename(draft, path) < 0))
        rc = error_set(err, "%s", strerror(errno));
    close(fd);
    if (rc < 0)
        unlink(draft);
out:
    free(draft);
    return rc;
}

int store_write_archive(struct store *store, const char *path,
                        struct error *err)
{
    struct error cause;

    if (make_parents(path, &cause) < 0 || replace(store, path, &cause) < 0)
        return error_set(err, "writing %s: %s", path, cause.text);
    return 0;
}
