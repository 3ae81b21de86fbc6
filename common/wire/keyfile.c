#include "common/wire/keyfile.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES 4096
#define SPACE " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid();
}

static int check_rights(int fd, const char *path, struct error *err)
{
    char *copy = xstrdup(path);
    struct stat folder;
    struct stat file;
    int rc = 0;

    if (fstat(fd, &file) < 0 || stat(dirname(copy), &folder) < 0)
        rc = error_set(err, "%s", strerror(errno));
    else if (!S_ISREG(file.st_mode))
        rc = error_set(err, "it is not a regular file");
    else if (file.st_mode & (S_IRWXO | S_IWGRP))
        rc = error_set(err, "others have access to it: run 'chmod 640' on it");
    else if (!is_trusted(file.st_uid))
        rc = error_set(err, "user %u owns it: run 'chown root' on it",
                       file.st_uid);
    else if (!is_trusted(folder.st_uid) ||
             ((folder.st_mode & (S_IWGRP | S_IWOTH)) &&
              !(folder.st_mode & S_ISVTX)))
        rc = error_set(err, "others can replace it, since they can write to "
                            "its directory");
    free(copy);
    return rc;
}

static bool read_hex(const char *text, uint8_t key[KEYFILE_KEY_BYTES])
{
    long size = 0;
    unsigned char *bytes = OPENSSL_hexstr2buf(text, &size);
    bool fits = bytes && size == KEYFILE_KEY_BYTES;

    if (fits)
        memcpy(key, bytes, KEYFILE_KEY_BYTES);
    OPENSSL_clear_free(bytes, size);
    return fits;
}

/* Lines that it does not know are for later releases. */
static int parse(char *text, struct keyfile *file, struct error *err)
{
    bool has_key = false;

    if (strncmp(text, BYTE_ORDER_MARK, 3) == 0)
        text += 3;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest;
        const char *name = strtok_r(line, SPACE, &rest);
        const char *value = name ? strtok_r(NULL, SPACE, &rest) : NULL;

        if (value && strcasecmp(name, "key") == 0)
            has_key = read_hex(value, file->key);
        else if (value && strcasecmp(name, "daemon") == 0)
            snprintf(file->daemon, sizeof(file->daemon), "%s", value);
    }
    return has_key ? 0
                   : error_set(err, "it has no line 'key' with %d hex digits",
                               2 * KEYFILE_KEY_BYTES);
}

int keyfile_read(const char *path, struct keyfile *file, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char text[MAX_FILE_BYTES] = "";
    struct error cause;
    int rc = -1;

    *file = (struct keyfile){0};
    if (fd < 0 && errno == ENOENT)
        error_set(&cause, "there is none: copy it from the daemon's host, or "
                          "make it there with 'jobpulse key create'");
    else if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
        error_set(&cause, "%s", strerror(errno));
    else if (check_rights(fd, path, &cause) == 0)
        rc = parse(text, file, &cause);
    OPENSSL_cleanse(text, sizeof(text));
    if (fd >= 0)
        close(fd);
    return rc < 0 ? error_set(err, "cluster key %s: %s", path, cause.text) : 0;
}

static int write_key(int fd, const char *daemon, const char *group)
{
    const struct group *readers = group ? getgrnam(group) : NULL;
    uint8_t key[KEYFILE_KEY_BYTES];
    char hex[2 * KEYFILE_KEY_BYTES + 1];

    if (RAND_bytes(key, sizeof(key)) != 1) {
        errno = EIO;
        return -1;
    }
    for (size_t i = 0; i < sizeof(key); i++)
        snprintf(hex + 2 * i, 3, "%02x", key[i]);
    if (readers && fchown(fd, -1, readers->gr_gid) == 0 && fchmod(fd, 0640) < 0)
        return -1;
    if (dprintf(fd,
                "# The secret that jobpulse's agents and daemon share.\n"
                "daemon %s\nkey %s\n",
                daemon, hex) < 0)
        return -1;
    return fsync(fd);
}

int keyfile_create(const char *path, const char *daemon, const char *group,
                   struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int rc = 0;

    if (fd < 0 && errno == EEXIST)
        return error_set(err,
                         "%s exists. Remove it first if you mean to give all "
                         "nodes a new key",
                         path);
    if (fd < 0 || write_key(fd, daemon, group) < 0)
        rc = error_set(err, "writing %s: %s", path, strerror(errno));
    if (fd >= 0 && rc < 0)
        unlink(path);
    if (fd >= 0)
        close(fd);
    return rc;
}

char *keyfile_fingerprint(const struct keyfile *file,
                          char text[KEYFILE_FINGERPRINT_SIZE])
{
    static const unsigned char purpose[] = "jobpulse key fingerprint";
    unsigned char digest[EVP_MAX_MD_SIZE];

    xcheck(HMAC(EVP_sha256(), file->key, sizeof(file->key), purpose,
                sizeof(purpose) - 1, digest, NULL));
    for (size_t i = 0; i < KEYFILE_FINGERPRINT_SIZE / 2; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return text;
}
