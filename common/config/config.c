#include "common/config/config.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/config/file.h"
#include "common/config/keys.h"
#include "common/config/value.h"

/* A report must be allowed to come a whole interval late. */
#define STALE_INTERVALS 2

/* What was given for one key. */
struct given {
    char *value; /* NULL if nothing was */
    size_t line; /* 0 for an override */
};

struct loader {
    struct config *config;
    const char *path;
    struct given *given; /* parallel to keys */
};

static char *copy_trimmed(const char *text, size_t length)
{
    static const char spaces[] = " \t\r\n";

    for (; length > 0 && strchr(spaces, *text); length--)
        text++;
    while (length > 0 && strchr(spaces, text[length - 1]))
        length--;
    return xcheck(strndup(text, length));
}

static int set_key(void *owner, const char *name, const char *text, size_t line,
                   struct error *err)
{
    struct loader *loader = owner;
    const struct key *key = key_find(name);
    struct given *given;
    struct error expected;
    char *value;

    if (!key)
        return error_set(err, "unknown key '%.80s'; the nearest is %s", name,
                         key_nearest(name)->name);
    given = &loader->given[key - keys];
    if (line && given->line)
        return error_set(err, "%s is set twice, first on line %zu", key->name,
                         given->line);
    value = copy_trimmed(text, strlen(text));
    if (value_store(loader->config, key, value, &expected) < 0) {
        error_set(err, "%s: expected %s, not '%.80s'", key->name, expected.text,
                  value);
        free(value);
        return -1;
    }
    free(given->value);
    *given = (struct given){value, line};
    return 0;
}

static int set_override(struct loader *loader, const char *setting,
                        struct error *err)
{
    const char *equals = strchr(setting, '=');
    struct error why;
    char *name;
    int rc;

    if (!equals)
        return error_set(err, "--set %.80s: expected KEY=VALUE", setting);
    name = copy_trimmed(setting, (size_t)(equals - setting));
    rc = set_key(loader, name, equals + 1, 0, &why);
    free(name);
    return rc < 0 ? error_set(err, "--set: %s", why.text) : 0;
}

static char *short_host_name(void)
{
    struct utsname host;

    if (uname(&host) < 0 || strcspn(host.nodename, ".") == 0)
        return xstrdup("localhost");
    return xcheck(strndup(host.nodename, strcspn(host.nodename, ".")));
}

static struct config *create_default(void)
{
    struct config *config = xcalloc(1, sizeof(*config));
    struct error err;

    for (size_t i = 0; i < key_count; i++)
        if (keys[i].preset &&
            value_store(config, &keys[i], keys[i].preset, &err) < 0)
            assert(!"a key's preset is invalid");
    config->node = short_host_name();
    config->settings = xcalloc(key_count, sizeof(*config->settings));
    return config;
}

static size_t line_of(const struct loader *loader, const char *name)
{
    return loader->given[key_find(name) - keys].line;
}

static int check_staleness(const struct loader *loader, struct error *err)
{
    int64_t stale_ms = loader->config->detect.stale_after_ms;
    int64_t interval_ms = loader->config->agent.interval_ms;
    size_t line = line_of(loader, "detect.stale_after");
    struct error why;

    if (stale_ms >= STALE_INTERVALS * interval_ms)
        return 0;
    error_set(&why,
              "detect.stale_after (%gs) must be at least %d times "
              "agent.interval (%gs), or fresh reports would count as stale",
              (double)stale_ms / 1000, STALE_INTERVALS,
              (double)interval_ms / 1000);
    if (!line)
        line = line_of(loader, "agent.interval");
    if (!line)
        return error_set(err, "--set: %s", why.text);
    return error_set(err, "%s:%zu: %s", loader->path, line, why.text);
}

struct config *config_load(const char *path, char *const *overrides,
                           size_t override_count, struct error *err)
{
    struct config *config = create_default();
    struct loader loader = {config, path,
                            xcalloc(key_count, sizeof(struct given))};
    int rc = path ? config_file_read(path, set_key, &loader, err) : 0;

    for (size_t i = 0; rc == 0 && i < override_count; i++)
        rc = set_override(&loader, overrides[i], err);
    if (rc == 0)
        rc = check_staleness(&loader, err);
    for (size_t i = 0; i < key_count; i++) {
        if (loader.given[i].value)
            config->settings[config->setting_count++] =
                xasprintf("%s=%s", keys[i].name, loader.given[i].value);
        free(loader.given[i].value);
    }
    free(loader.given);
    if (rc == 0)
        return config;
    config_destroy(config);
    return NULL;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < key_count; i++)
        if (keys[i].type == KEY_TEXT || keys[i].type == KEY_LIST ||
            keys[i].type == KEY_COMMAND)
            free(*(char **)((char *)config + keys[i].offset));
    for (size_t i = 0; i < config->setting_count; i++)
        free(config->settings[i]);
    free(config->settings);
    free(config);
}

const char *config_service_file(void)
{
    static const char path[] = "/etc/jobpulse/jobpulse.yaml";

    return access(path, F_OK) == 0 || errno != ENOENT ? path : NULL;
}
