/* jobpulse analyze - a diagnosis from backtraces in a mail or a log. */
#include <string.h>
#include <unistd.h>

#include "cli/analyze/analysis.h"
#include "cli/analyze/gather/reader.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "common/base/log.h"
#include "common/report/field.h"
#include "common/report/page.h"
#include "common/report/phrase.h"

static void take_line(void *reader, const struct line *line)
{
    reader_add(reader, line);
}

static void tell_skipped(void *reader, const char *path, const char *why)
{
    (void)reader;
    log_warning("left out '%s': %s", path, why);
}

static void add_command(struct page *page, const char *command)
{
    while (*command) {
        int length = (int)strcspn(command, "\n");

        page_line(page, arena_printf(page->arena, "  %.*s", length, command));
        command += length + (command[length] == '\n');
    }
    page_line(page, "  jobpulse analyze stacks.*.txt");
}

/* "Read 5 traces (gdb, UCX), of which 1 repeats a process. 3 of 80 lines..." */
static const char *describe_input(struct arena *arena, const json_t *input)
{
    uint32_t repeats = field_count(input, "repeats");
    uint32_t others = field_count(input, "other_traces");
    uint32_t strange = field_count(input, "lines_not_understood");
    size_t count;
    const char **formats = field_list(arena, input, "formats", &count);

    return arena_printf(
        arena, "Read %s (%s)%s%s. %u of %s %s not understood.",
        phrase_count(arena, field_count(input, "traces"), "trace"),
        phrase_names(arena, formats, count, INT16_MAX),
        repeats ? arena_printf(arena, ", with %s",
                               phrase_count(arena, repeats, "repeat"))
                : "",
        others ? arena_printf(arena, "; left out %u of launchers or helpers",
                              others)
               : "",
        strange, phrase_count(arena, field_count(input, "lines"), "line"),
        strange == 1 || field_count(input, "lines") == 1 ? "was" : "were");
}

static void print_report(const json_t *report, bool full)
{
    const json_t *incident =
        json_array_get(json_object_get(report, "incidents"), 0);
    const char *command = field_raw(incident, "collect_command");
    struct render_style style = render_style_for(stdout);
    struct page page;

    style.full = full;
    render_incident(stdout, json_object_get(report, "job"), incident, &style);
    page = page_start(arena_create(), &style);
    page_line(&page, "");
    if (command) {
        add_command(&page, command);
        page_line(&page, "");
    }
    page_wrap(&page, TONE_FAINT,
              describe_input(page.arena, json_object_get(report, "input")),
              SIZE_MAX);
    page_write(&page, stdout);
    arena_destroy(page.arena);
}

static json_t *analyze(char *const *paths, size_t count, struct error *err)
{
    struct arena *arena = arena_create();
    struct reader *reader = reader_create(arena);
    struct line_sink sink = {take_line, tell_skipped, reader};
    struct traces *traces = NULL;
    json_t *report = NULL;

    if (lines_read(paths, count, &sink, err) == 0)
        traces = reader_result(reader, err);
    reader_destroy(reader);
    if (traces)
        report = analysis_report(traces, err);
    arena_destroy(arena);
    return report;
}

static int analyze_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    json_t *report = NULL;
    int status;

    if (!inquiry_read(&inquiry, &command_analyze, argc, argv, &status))
        return status;
    if (optind == argc && isatty(STDIN_FILENO))
        return command_misused(&command_analyze,
                               "name a file or a folder; or, to paste a "
                               "backtrace, run 'jobpulse analyze -' and end "
                               "with Ctrl-D");
    if (!inquiry.json_path || output_check(inquiry.json_path, &err) == 0)
        report = analyze(argv + optind, (size_t)(argc - optind), &err);
    return inquiry_finish(&inquiry, report, print_report, &err);
}

static const struct option options[] = {
    {"full", no_argument, NULL, 'f'},
    {"format", required_argument, NULL, 'F'},
    {"json", required_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_analyze = {
    .name = "analyze",
    .summary = "diagnose backtraces from a mail or a job's log",
    .options = options,
    .choices = (const char *const[]){"format text dot folded", NULL},
    .main = analyze_main,
    .help =
        "Usage: jobpulse analyze [OPTION]... [FILE]...\n"
        "\n"
        "Finds the backtraces in files, folders or standard input (-), and "
        "diagnoses\n"
        "them as it would a live job. They may be amid prose, quoted, wrapped "
        "or\n"
        "labelled by a launcher.\n"
        "\n"
        "It reads gdb, pstack, eu-stack, lldb, padb, Open MPI, UCX, glibc, "
        "Intel and GNU\n"
        "Fortran, py-spy, faulthandler, Python tracebacks, PyTorch, PETSc, "
        "AMReX and\n"
        "OpenFOAM.\n"
        "\n"
        "Options:\n"
        "  --full           show every group, thread and frame\n"
        "  --format FORMAT  print the stacks as dot (Graphviz) or folded "
        "instead\n"
        "  --json FILE      also write the report as JSON; - prints it "
        "instead\n"
        "\n"
        "Exit status: 0 if there was a backtrace, whatever it shows; 1 if "
        "there was none,\n"
        "or on another failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse analyze slurm-4711.out\n"
        "  jobpulse analyze ticket.eml stacks/\n"
        "  gstack 5100 | jobpulse analyze\n"
        "  jobpulse analyze --json - job.log | jq -r '.incidents[0].kind'\n",
};
