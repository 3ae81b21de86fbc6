/* Configuration. The input is a file, and its first line also a --set. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/config/site.h"
#include "common/config/template.h"
#include "tests/fuzz/lib/check.h"
#include "tests/fuzz/lib/surroundings.h"

/* That is how `jobpulse run` hands its settings to its agent and daemon. */
static void check_rebuilds(const struct config *config)
{
    struct error err;
    struct config *again =
        config_load(NULL, config->settings, config->setting_count, &err);

    if (!again)
        fprintf(stderr, "%s\n", err.text);
    CHECK(again && again->setting_count == config->setting_count);
    for (size_t i = 0; i < config->setting_count; i++)
        CHECK(text_equal(again->settings[i], config->settings[i]));
    CHECK(again->agent.interval_ms == config->agent.interval_ms);
    CHECK(again->webhook_count == config->webhook_count);
    config_destroy(again);
}

static void try_template(const char *text)
{
    json_t *values = json_pack("{ss ss ss s[ss]}", "job", "7", "user", "ada",
                               "node", "n1", "nodes", "n1", "n2");
    struct error err;
    int count = template_check(text, &err);
    json_t *arguments = count > 0 ? template_fill(text, values, &err) : NULL;

    for (size_t i = 0; i < json_array_size(arguments); i++)
        CHECK(json_is_string(json_array_get(arguments, i)));
    CHECK(!arguments || json_array_size(arguments) >= (size_t)count);
    json_decref(arguments);
    json_decref(values);
}

static void try_load(const char *path, char *override)
{
    struct error err = {0};
    struct config *config = config_load(path, &override, !path, &err);
    struct site site;

    if (!config) {
        CHECK(text_starts_with(err.text, path ? path : "--set"));
        return;
    }
    CHECK(config->agent.interval_ms > 0 && config->detect.blocked_after_ms > 0);
    CHECK(config->detect.stale_after_ms > config->agent.interval_ms);
    CHECK(site_read(&config->web, &site, &err) == 0);
    CHECK(site.off || *site_path(&site) == '/');
    check_text(config->cluster);
    for (size_t i = 0; i < config->setting_count; i++)
        try_template(strchr(config->settings[i], '=') + 1);
    check_rebuilds(config);
    config_destroy(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = surroundings_file(data, size);
    char *path = xasprintf("/proc/self/fd/%d", fd);
    char *line = xcheck(strndup((const char *)data, size));

    try_load(path, NULL);
    line[strcspn(line, "\n")] = '\0';
    try_load(NULL, line);
    free(line);
    free(path);
    close(fd);
    return 0;
}
