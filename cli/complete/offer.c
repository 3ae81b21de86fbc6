#include "cli/complete/offer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/archives.h"
#include "cli/caller.h"
#include "cli/command.h"
#include "cli/complete/usage.h"
#include "cli/descriptors.h"
#include "common/base/text.h"
#include "common/config/keys.h"
#include "common/report/field.h"

/* Users choose their jobs' ids, and bash puts a word on the line unquoted. */
#define PLAIN                                                                  \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+"

enum {
    ANSWER_MS = 500,
    DEADLINE_SECONDS = 2,
    MAX_RUNS = 20,
};

struct offer {
    struct arena *arena;
    const struct command *command;
    const char *config_path;
    const char *word;  /* that is being typed */
    const char *typed; /* its end, which is to be completed */
};

static void put(const struct offer *offer, const char *text,
                const char *meaning)
{
    if (text_starts_with(text, offer->typed))
        printf("%.*s%s\t%s\n", (int)(offer->typed - offer->word), offer->word,
               text, meaning ? meaning : "");
}

static void put_all(const struct offer *offer, const char *const *texts)
{
    for (; texts && *texts; texts++)
        put(offer, *texts, NULL);
}

/* The last item of a list with commas. */
static void put_items(struct offer *offer, const char *const *items)
{
    if (strchr(offer->typed, ','))
        offer->typed = strrchr(offer->typed, ',') + 1;
    put_all(offer, items);
}

static void put_setting(struct offer *offer)
{
    const char *equals = strchr(offer->typed, '=');
    const struct key *key;

    for (size_t i = 0; !equals && i < key_count; i++) {
        const char *name = keys[i].name;
        const char *dot = text_starts_with(offer->typed, KEY_WEBHOOKS)
                              ? strchr(offer->typed + strlen(KEY_WEBHOOKS), '.')
                              : NULL;

        /* `run --webhook` gives this name to its own. */
        if (key_is_named(&keys[i]))
            name = arena_printf(offer->arena, "%.*s.%s",
                                dot ? (int)(dot - offer->typed) : INT16_MAX,
                                dot ? offer->typed : KEY_WEBHOOKS "run",
                                name + strlen(KEY_WEBHOOK));
        put(offer, arena_printf(offer->arena, "%s=", name), keys[i].help);
    }
    key =
        equals
            ? key_find(arena_printf(offer->arena, "%.*s",
                                    (int)(equals - offer->typed), offer->typed))
            : NULL;
    if (!key)
        return;
    offer->typed = equals + 1;
    put_items(offer, key->type == KEY_BOOL
                         ? (const char *const[]){"true", "false", NULL}
                         : key->choices);
}

static void put_job(const struct offer *offer, const json_t *entry,
                    const char *meaning)
{
    const char *id = archives_job_text(entry, "id");

    if (*id && *id != '-' && !id[strspn(id, PLAIN)])
        put(offer, id, meaning);
}

static void put_running_jobs(const struct offer *offer)
{
    struct error err;
    struct config *config = caller_config(offer->config_path, &err);
    json_t *list =
        config ? caller_ask(config, "jobs", json_object(), ANSWER_MS, &err)
               : NULL;
    const json_t *each;
    size_t i;

    json_array_foreach (json_object_get(list, "jobs"), i, each)
        put_job(
            offer, each,
            field_text(offer->arena, json_object_get(each, "status"), "state"));
    json_decref(list);
    config_destroy(config);
}

/* The commands that take 'last' take earlier runs too. */
static void put_jobs(const struct offer *offer)
{
    json_t *runs = NULL;
    const json_t *each;
    struct error err;
    size_t i;

    if (strstr(offer->command->help, "'last'")) {
        put(offer, "last", "your latest run or job");
        runs = archives_load(offer->typed, MAX_RUNS, &i, &err);
    }
    json_array_foreach (runs, i, each)
        put_job(
            offer, each,
            field_text(offer->arena, json_object_get(each, "job"), "started"));
    json_decref(runs);
    put_running_jobs(offer);
}

static void put_words(const struct offer *offer, const char *words,
                      const char *separator)
{
    char *rest = arena_strdup(offer->arena, words);

    for (const char *word; (word = strsep(&rest, separator));)
        put(offer, word, NULL);
}

/* what is a word of the help, such as JOB. */
static void put_values(struct offer *offer, const char *what)
{
    if (islower(*what))
        put_words(offer, what, "|");
    else if (text_equal(what, "JOB"))
        put_jobs(offer);
    else if (text_equal(what, "KEY=VALUE"))
        put_setting(offer);
    else if (text_equal(what, "KIND"))
        put_items(offer, key_kinds);
}

/* Begins the answer. Returns false if the shell is to find the values. */
static bool begin(const char *what)
{
    const char *source = text_matches("FILE|PATH|DIRECTORY|FOLDER", "|", what)
                             ? "files"
                         : text_equal(what, "USER") ? "users"
                                                    : NULL;

    puts(source ? source : "words");
    return !source;
}

static void offer_value(struct offer *offer, const char *name)
{
    const char *what =
        usage_find_option(offer->arena, offer->command->help, name).value;
    const char *tag = arena_printf(offer->arena, "%s ", name);

    if (!begin(text_equal(name, "user") ? "USER" : what))
        return;
    for (const char *const *each = offer->command->choices; each && *each;
         each++) {
        if (text_starts_with(*each, tag)) {
            put_words(offer, *each + strlen(tag), " ");
            return;
        }
    }
    put_values(offer, text_equal(name, "job") ? "JOB" : what);
}

static void offer_options(const struct offer *offer)
{
    begin("");
    for (const struct option *each = offer->command->options; each->name;
         each++)
        put(offer, arena_printf(offer->arena, "--%s", each->name),
            each->val == 'h'
                ? "show the options and examples"
                : usage_find_option(offer->arena, offer->command->help,
                                    each->name)
                      .meaning);
}

static void offer_arguments(struct offer *offer, const char *const *next)
{
    if (!*next && !*offer->typed)
        offer_options(offer);
    else if (begin(*next ? *next : ""))
        for (; *next; next++)
            put_values(offer, *next);
}

/* The option that word names, if it takes a value. */
static const char *find_valued(const struct offer *offer, const char *word)
{
    size_t length = strcspn(word, "=");

    for (const struct option *each = offer->command->options; each->name;
         each++) {
        if (each->has_arg == required_argument &&
            text_starts_with(word, "--") && strlen(each->name) + 2 == length &&
            text_starts_with(word + 2, each->name))
            return each->name;
    }
    return NULL;
}

/* argv[0] is the command's name, and argv[last] is being typed. */
static void offer_within(struct offer *offer, char **argv, int last)
{
    const char *help = offer->command->help;
    const char **next = usage_next_arguments(offer->arena, help, NULL, 0);
    char **given = arena_alloc(offer->arena, last, sizeof(*given));
    bool has_options = true;
    size_t count = 0;

    for (int i = 1; i <= last; i++) {
        bool is_option = has_options && *argv[i] == '-';
        const char *name = is_option ? find_valued(offer, argv[i]) : NULL;
        const char *equals = strchr(argv[i], '=');

        if (!is_option && text_equal(*next, "COMMAND")) {
            printf("command %d\n", i + 1);
            return;
        }
        if (name && (equals ? i == last : i + 1 == last)) {
            offer->typed = equals ? equals + 1 : offer->word;
            offer_value(offer, name);
            return;
        }
        if (i == last && is_option)
            offer_options(offer);
        else if (i == last)
            offer_arguments(offer, next);
        else if (text_equal(name, "config"))
            offer->config_path = equals ? equals + 1 : argv[++i];
        else if (name)
            i += !equals;
        else if (is_option)
            has_options = !text_equal(argv[i], "--");
        else
            given[count++] = argv[i];
        next = usage_next_arguments(offer->arena, help, given, count);
    }
}

static void offer_commands(const struct offer *offer, bool is_first)
{
    const struct command *each;

    for (size_t i = 0; (each = command_at(i)); i++)
        put(offer, each->name, each->summary);
    if (is_first)
        put(offer, "help", "show a command's options and examples");
    if (is_first && *offer->typed == '-') {
        put(offer, "--help", "list the commands");
        put(offer, "--version", "show the version");
    }
}

int offer_main(int argc, char **argv)
{
    struct offer offer = {.arena = arena_create(),
                          .word = argc > 0 ? argv[argc - 1] : ""};

    /* The user is in the middle of a line, and waits. */
    descriptors_silence(STDERR_FILENO);
    descriptors_silence(STDIN_FILENO);
    alarm(DEADLINE_SECONDS);
    offer.typed = offer.word;
    for (size_t i = 0; argc > 1 && command_at(i); i++) {
        if (text_equal(command_at(i)->name, argv[0]))
            offer.command = command_at(i);
    }
    if (offer.command)
        offer_within(&offer, argv, argc - 1);
    else if (begin("") &&
             (argc <= 1 || (argc == 2 && text_equal(argv[0], "help"))))
        offer_commands(&offer, argc <= 1);
    arena_destroy(offer.arena);
    return STATUS_OK;
}
