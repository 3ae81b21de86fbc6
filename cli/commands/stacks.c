/* jobpulse stacks - where the ranks of a running job are now. */
#include "cli/inquiry.h"
#include "common/report/dump.h"

static void print_dump(const json_t *dump, bool full)
{
    struct render_style style = render_style_for(stdout);

    style.full = full;
    dump_render(stdout, dump, &style);
}

static int take_each_thread(void *wanted, int option)
{
    *(bool *)wanted = option == 'e';
    return STATUS_OK;
}

/* A dump is shared with others, who may have asked for more. */
static void drop_each_thread(json_t *dump)
{
    json_t *world;
    size_t i;

    json_array_foreach (json_object_get(dump, "stacks"), i, world) {
        json_object_del(world, "each_thread");
        json_object_del(world, "unlisted_nodes");
    }
}

static int stacks_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    bool each_thread = false;
    json_t *dump;
    int status;

    if (!inquiry_read_and(&inquiry, &command_stacks, argc, argv,
                          take_each_thread, &each_thread, &status))
        return status;
    if (argc - optind != 1 || !*argv[optind])
        return command_misused(&command_stacks,
                               "name one job: an id from 'jobpulse jobs'");
    if (each_thread && inquiry.format != EXPORT_NONE)
        return command_misused(&command_stacks,
                               "--each-thread needs text or --json: dot and "
                               "folded show merged stacks");
    dump = inquiry_ask(
        &inquiry, "stacks",
        json_pack("{sssb}", "id", argv[optind], "each_thread", each_thread),
        INQUIRY_WAIT_MS, &err);
    if (json_is_null(dump)) {
        inquiry_explain_absence(&inquiry, argv[optind], &err);
        dump = NULL;
    }
    if (!each_thread)
        drop_each_thread(dump);
    return inquiry_finish(&inquiry, dump, print_dump, &err);
}

static const struct option options[] = {
    {"full", no_argument, NULL, 'f'},
    {"each-thread", no_argument, NULL, 'e'},
    {"format", required_argument, NULL, 'F'},
    {"user", required_argument, NULL, 'u'},
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_stacks = {
    .name = "stacks",
    .summary = "show where a running job's ranks are now",
    .options = options,
    .choices = (const char *const[]){"format text dot folded", NULL},
    .main = stacks_main,
    .help =
        "Usage: jobpulse stacks JOB [OPTION]...\n"
        "\n"
        "Takes the stack of every rank of a running job on the cluster, "
        "healthy or\n"
        "hung, and shows them as one tree. The job goes on meanwhile.\n"
        "\n"
        "Options:\n"
        "  --full         show every group, thread and frame\n"
        "  --each-thread  also list each thread's own stack, unmerged\n"
        "  --format NAME  text; or the stacks alone, as dot or folded\n"
        "  --user USER    whose job, if several users have one with this id\n"
        "  --json FILE    also write the stacks as JSON; - prints them "
        "instead\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0, also if some nodes did not answer; 1 if no such job "
        "runs, or\n"
        "on another failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse stacks 4711\n"
        "  jobpulse stacks 4711 --format folded | flamegraph.pl >stacks.svg\n"
        "  jobpulse stacks 4711 --json - | jq '.stacks[].groups[].call'\n",
};
