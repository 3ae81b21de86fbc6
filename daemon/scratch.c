#include "daemon/scratch.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

/* statfs() types on which SQLite's locks cannot be trusted. */
static const uint32_t network_types[] = {
    0x00006969, /* NFS */
    0x0000517b, /* SMB */
    0xfe534d42, /* SMB2 */
    0xff534d42, /* CIFS */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0xaad7aaea, /* PanFS */
    0x00c36400, /* Ceph */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0x01021997, /* 9P */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
    0x65735546, /* FUSE, which may be any of them */
};

static bool is_usable(const char *directory)
{
    struct statfs status;

    if (statfs(directory, &status) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(network_types); i++) {
        if ((uint32_t)status.f_type == network_types[i])
            return false;
    }
    /* Some memory file systems give no sizes at all. */
    return status.f_bavail > 0 || status.f_blocks == 0;
}

char *scratch_create(struct error *err)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path;

        if (!places[i] || !is_usable(places[i]))
            continue;
        path = xasprintf("%s/jobpulse.XXXXXX", places[i]);
        if (mkdtemp(path))
            return path;
        free(path);
    }
    error_set(err, "none of $TMPDIR, /tmp, /var/tmp and /dev/shm is a local "
                   "directory that can be written");
    return NULL;
}

void scratch_remove(const char *path)
{
    DIR *directory = path ? opendir(path) : NULL;

    if (!directory)
        return;
    for (struct dirent *entry; (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}
