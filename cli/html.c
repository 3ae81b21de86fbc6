#include "cli/html.h"

#include <assert.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/assets.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* The modules that have been joined so far. */
struct bundle {
    struct arena *arena;
    const char **names;
    size_t count;
    const char *script;
};

static const char *asset_text(const char *name)
{
    const struct asset *asset = assets_find(name);

    assert(asset);
    return asset->bytes;
}

/* The module that "import ... from "./a.js"" names within importer. Folders
 * of the dashboard are one deep. */
static const char *imported_name(struct arena *arena, const char *importer,
                                 const char *statement)
{
    const char *path = strchr(statement, '"') + 1;
    int folder = text_starts_with(path, "../")
                     ? 0
                     : (int)(text_basename(importer) - importer);

    path = strchr(path, '/') + 1;
    return arena_printf(arena, "%.*s%.*s", folder, importer,
                        (int)strcspn(path, "\""), path);
}

/* Adds what the module imports, and then the rest of it. */
static void add_module(struct bundle *bundle, const char *name)
{
    const char *text = asset_text(name);

    for (size_t i = 0; i < bundle->count; i++) {
        if (text_equal(bundle->names[i], name))
            return;
    }
    ARENA_APPEND(bundle->arena, bundle->names, bundle->count, name);
    for (const char *statement; (statement = strstr(text, "\nimport "));) {
        add_module(bundle, imported_name(bundle->arena, name, statement));
        text = strchr(statement, ';') + 1;
    }
    bundle->script = arena_printf(bundle->arena, "%s%s", bundle->script, text);
}

/* How a Content-Security-Policy names the one script or style it allows. */
static const char *policy_source(struct arena *arena, const char *text)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    unsigned char encoded[2 * SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)text, strlen(text), digest);
    EVP_EncodeBlock(encoded, digest, sizeof(digest));
    return arena_printf(arena, "'sha256-%s'", encoded);
}

/* JSON without a '<', which alone could end the element that holds it. */
static const char *data_text(struct arena *arena, const json_t *report,
                             const json_t *activity)
{
    static const char escape[] = "\\u003c";
    char now[CLOCK_TEXT_SIZE];
    json_t *data =
        xcheck(json_pack("{sO sO? ss}", "report", report, "activity", activity,
                         "saved", clock_format(clock_wall_ms(), now)));
    char *json = xcheck(json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII));
    char *text = arena_alloc(arena, strlen(json) + 1, strlen(escape));
    char *end = text;

    for (const char *next = json; *next; next++) {
        if (*next == '<')
            end = stpcpy(end, escape);
        else
            *end++ = *next;
    }
    free(json);
    json_decref(data);
    return text;
}

const char *html_page(struct arena *arena, const json_t *report,
                      const json_t *activity)
{
    struct bundle bundle = {.arena = arena, .script = ""};
    const char *style = arena_printf(
        arena, "%s%s%s", asset_text("style/theme.css"),
        asset_text("style/base.css"), asset_text("style/report.css"));

    add_module(&bundle, "saved.js");
    return arena_printf(
        arena,
        "<!doctype html>\n"
        "<html lang=\"en\">\n"
        "<head>\n"
        "<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
        "'none'; base-uri 'none'; script-src %s; style-src %s\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, "
        "initial-scale=1\">\n"
        "<title>jobpulse</title>\n"
        "<style>%s</style>\n"
        "</head>\n"
        "<body>\n"
        "<p id=\"unstarted\">This report needs JavaScript. If you see it in a "
        "preview, save the file and open it in a browser.</p>\n"
        "<script type=\"application/json\" id=\"data\">%s</script>\n"
        "<script type=\"module\">%s</script>\n"
        "</body>\n"
        "</html>\n",
        policy_source(arena, bundle.script), policy_source(arena, style), style,
        data_text(arena, report, activity), bundle.script);
}
