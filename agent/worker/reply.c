#include "agent/worker/reply.h"

#include <string.h>

#include "agent/files/notify.h"
#include "agent/python/pyspy.h"
#include "agent/python/transcript.h"
#include "agent/storage/locate.h"
#include "agent/unwind/frames.h"
#include "common/stack/names.h"
#include "common/stack/torch.h"

void reply_cut(char *text, size_t size)
{
    if (!text || strnlen(text, size + 1) <= size)
        return;
    while (size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    text[size] = '\0';
}

static bool validate_unwind(Pb__UnwindReply *unwind)
{
    if (unwind->n_frames == 0 || unwind->n_frames > FRAMES_MAX ||
        unwind->stack.len > REPLY_MAX_STACK_BYTES)
        return false;
    for (size_t i = 0; i < unwind->n_frames; i++) {
        Pb__Frame *frame = unwind->frames[i]->frame;

        reply_cut(frame->function, REPLY_MAX_NAME_BYTES);
        reply_cut(frame->module, REPLY_MAX_NAME_BYTES);
        reply_cut(frame->file, REPLY_MAX_NAME_BYTES);
    }
    return true;
}

static bool validate_inspect(Pb__InspectReply *inspect)
{
    Pb__Context *context = inspect->context;

    if (inspect->n_entries > REPLY_MAX_ENTRIES ||
        context->n_transports > REPLY_MAX_TRANSPORTS)
        return false;
    for (size_t i = 0; i < inspect->n_entries; i++) {
        char call[NAMES_CALL_SIZE];

        if (strlen(inspect->entries[i]->call) < NAMES_CALL_SIZE &&
            torch_call_class(inspect->entries[i]->call) != CALL_LOCAL)
            continue;
        if (!names_call(inspect->entries[i]->call, call) ||
            strcmp(call, inspect->entries[i]->call) != 0)
            return false;
    }
    for (size_t i = 0; i < context->n_transports; i++)
        reply_cut(context->transports[i], REPLY_MAX_NAME_BYTES);
    reply_cut(context->executable, REPLY_MAX_PATH_BYTES);
    reply_cut(context->mpi_library, REPLY_MAX_PATH_BYTES);
    reply_cut(context->directory, REPLY_MAX_PATH_BYTES);
    reply_cut(context->file_system, REPLY_MAX_NAME_BYTES);
    return true;
}

static bool validate_regions(const Pb__RegionsReply *regions)
{
    if (regions->n_bounds % 2 != 0 || regions->n_bounds / 2 > MAPS_MAX_REGIONS)
        return false;
    for (size_t i = 1; i < regions->n_bounds; i++) {
        if (regions->bounds[i] < regions->bounds[i - 1])
            return false;
    }
    return true;
}

static bool validate_locate(const Pb__LocateReply *locate)
{
    for (size_t i = 0; i < locate->n_paths; i++) {
        if (locate->paths[i].len > REPLY_MAX_PATH_BYTES)
            return false;
    }
    return locate->n_paths <= LOCATE_MAX_PATHS;
}

static void bound_status(Pb__FileStatus *status)
{
    if (status && (status->modified_ms < 1 || status->modified_ms >> 48))
        status->modified_ms = 1;
}

static bool validate_files(Pb__FilesReply *files)
{
    for (size_t i = 0; i < files->n_events; i++) {
        Pb__FileEvent *event = files->events[i];

        if (*event->path != '/' || (event->to && *event->to != '/') ||
            event->at_ms < 0 || event->at_ms >> 48)
            return false;
        reply_cut(event->path, REPLY_MAX_PATH_BYTES);
        reply_cut(event->to, REPLY_MAX_PATH_BYTES);
        bound_status(event->status);
    }
    for (size_t i = 0; i < files->n_answers; i++)
        bound_status(files->answers[i]->status);
    return files->n_events <= NOTIFY_MAX_EVENTS;
}

static bool validate_python(Pb__PythonReply *python)
{
    for (size_t i = 0; i < python->n_scripts; i++) {
        if (!transcript_validate(python->scripts[i]))
            return false;
    }
    return python->n_scripts <= PYSPY_AT_ONCE;
}

/* Another member would be kept with the one that is checked. */
static bool has_one_member(const Pb__WorkerReply *reply)
{
    const ProtobufCMessageDescriptor *type = reply->base.descriptor;
    size_t members = 0;

    for (unsigned i = 0; i < type->n_fields; i++) {
        const void *member = (const char *)reply + type->fields[i].offset;

        members += type->fields[i].type == PROTOBUF_C_TYPE_MESSAGE &&
                   *(ProtobufCMessage *const *)member;
    }
    return members == 1;
}

bool reply_validate(Pb__WorkerReply *reply, Pb__Task task)
{
    if (reply->error) {
        reply_cut(reply->error, REPLY_MAX_NAME_BYTES);
        return true;
    }
    if (!has_one_member(reply))
        return false;
    switch (task) {
    case PB__TASK__UNWIND:
    case PB__TASK__UNWIND_DEAD:
        return reply->unwind && validate_unwind(reply->unwind);
    case PB__TASK__INSPECT:
        return reply->inspect && validate_inspect(reply->inspect);
    case PB__TASK__REGIONS:
        return reply->regions && validate_regions(reply->regions);
    case PB__TASK__PYTHON:
        return reply->python && validate_python(reply->python);
    case PB__TASK__MARK:
        return reply->mark != NULL;
    case PB__TASK__LOCATE:
        return reply->locate && validate_locate(reply->locate);
    case PB__TASK__FILES:
        return reply->files && validate_files(reply->files);
    case PB__TASK__PROBE:
        return reply->probe &&
               reply->probe->redirect.len <= REPLY_MAX_PATH_BYTES;
    default:
        return false;
    }
}
