#include "common/verdict/ending.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "common/base/signame.h"
#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/verdict/paste.h"

#define NAME_WIDTH 40
#define ANY_CODE 0

/* The first row that fits counts. */
static const struct {
    uint32_t signal;
    int code;
    const char *meaning;
} meanings[] = {
    {SIGFPE, FPE_INTDIV, "integer division by zero"},
    {SIGFPE, FPE_FLTDIV, "floating-point division by zero"},
    {SIGFPE, FPE_FLTOVF, "floating-point overflow"},
    {SIGFPE, FPE_FLTINV, "invalid floating-point operation"},
    {SIGFPE, ANY_CODE, "arithmetic error"},
    {SIGSEGV, ANY_CODE, "invalid memory access"},
    {SIGBUS, ANY_CODE, "bus error"},
    {SIGILL, ANY_CODE, "illegal instruction"},
    {SIGABRT, ANY_CODE, "abort"},
    {SIGXFSZ, ANY_CODE, "file size limit exceeded"},
};

const char *ending_signal(uint32_t signal, struct arena *arena)
{
    return signame_format((int)signal, arena_alloc(arena, SIGNAME_SIZE, 1));
}

const char *ending_label(const struct death *death, struct arena *arena)
{
    const Pb__Death *record = death->record;

    if (death->role == DEATH_EARLIER)
        return "ended earlier";
    if (death->role == DEATH_BYSTANDER && !toll_is_own_fault(record))
        return "bystander";
    if (death->exception)
        return arena_printf(arena, "%.*s", (int)strcspn(death->exception, ":"),
                            death->exception);
    switch (record->cause) {
    case PB__CAUSE__EXITED:
        return arena_printf(arena, "exit %u", record->exit_code);
    case PB__CAUSE__KILLED:
    case PB__CAUSE__FAULTED:
        return ending_signal(record->signal, arena);
    case PB__CAUSE__ABORTED:
        return "aborted";
    case PB__CAUSE__OUT_OF_MEMORY:
        return "out of memory";
    default:
        return NULL;
    }
}

static const char *fault_action(const Pb__Death *record, struct arena *arena)
{
    const char *name = ending_signal(record->signal, arena);

    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].signal == record->signal &&
            (meanings[i].code == ANY_CODE ||
             meanings[i].code == record->fault_code))
            return arena_printf(arena, "died of %s (%s)", name,
                                meanings[i].meaning);
    }
    return arena_printf(arena, "died of %s", name);
}

const char *ending_action(const Pb__Death *record, bool many,
                          struct arena *arena)
{
    const char *was = many ? "were" : "was";

    switch (record->cause) {
    case PB__CAUSE__EXITED:
        return arena_printf(arena, "exited with status %u", record->exit_code);
    case PB__CAUSE__KILLED:
        if (record->sender == PB__SENDER__ITSELF)
            return arena_printf(arena, "sent %s %s",
                                many ? "themselves" : "itself",
                                ending_signal(record->signal, arena));
        return arena_printf(arena, "%s killed by %s%s", was,
                            ending_signal(record->signal, arena),
                            record->sender == PB__SENDER__STRANGER
                                ? ", which the launcher did not send"
                                : "");
    case PB__CAUSE__FAULTED:
        return fault_action(record, arena);
    case PB__CAUSE__ABORTED:
        return record->call ? arena_printf(arena, "%s aborted by MPI during %s",
                                           was, record->call)
                            : "called MPI_Abort";
    case PB__CAUSE__OUT_OF_MEMORY:
        return arena_printf(arena, "%s killed for lack of memory", was);
    default:
        return "ended";
    }
}

const char *ending_frame(const Pb__Frame *frame, struct arena *arena)
{
    const char *module = frame->module
                             ? phrase_cut(arena, frame->module, NAME_WIDTH)
                             : "unknown code";
    const char *line = "";

    if (!frame->function && frame->offset & PASTE_NO_OFFSET)
        return module;
    if (!frame->function)
        return arena_printf(arena, "%s+0x%" PRIx64, module, frame->offset);
    if (frame->file && frame->line)
        line = arena_printf(
            arena, ", %s:%u",
            phrase_cut(arena, text_basename(frame->file), NAME_WIDTH),
            frame->line);
    if (!frame->module && !*line)
        return phrase_function(arena, frame->function);
    if (!frame->module) {
        module = "";
        line += strlen(", ");
    }
    return arena_printf(arena, "%s (%s%s)",
                        phrase_function(arena, frame->function), module, line);
}

json_t *ending_json(const Pb__Death *record)
{
    static const char *const causes[] = {
        [PB__CAUSE__UNTOLD] = "unknown", [PB__CAUSE__EXITED] = "exit",
        [PB__CAUSE__KILLED] = "kill",    [PB__CAUSE__FAULTED] = "fault",
        [PB__CAUSE__ABORTED] = "abort",  [PB__CAUSE__OUT_OF_MEMORY] = "memory",
    };
    char name[SIGNAME_SIZE];
    /* The launcher's SIGKILL says nothing about an abort. */
    bool signalled = record->has_signal && record->cause != PB__CAUSE__ABORTED;

    return xcheck(json_pack(
        "{ss ss? so}", "cause", causes[record->cause], "signal",
        signalled ? signame_format((int)record->signal, name) : NULL,
        "exit_code",
        record->has_exit_code ? json_integer(record->exit_code) : json_null()));
}
