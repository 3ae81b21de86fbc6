#include "common/stack/torch.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

const struct torch_entry torch_entries[TORCH_ENTRIES] = {
    {"_ZN4c10d16ProcessGroupNCCL8initWorkE", "Work.wait"},
    {"_ZN4c10d16ProcessGroupGloo7enqueueE", "Work.wait"},
    {"_ZN4c10d4Work4waitE", "Work.wait"},
    {"_ZN4c10d16ProcessGroupGloo4sendE", "send"},
    {"_ZN4c10d16ProcessGroupGloo4recvE", "recv"},
};

static const struct {
    const char *call;
    const char *functions;
} waits[] = {
    {"Work.wait", "c10d::Work::wait c10d::ProcessGroup::Work::wait"},
    {"backward", "c10d::Reducer::finalize_backward"},
    {"send", "c10d::ProcessGroupGloo::SendWork::wait"},
    {"recv", "c10d::ProcessGroupGloo::RecvWork::wait"},
    {"Store.wait", "c10d::TCPStore::doWait c10d::TCPStore::wait "
                   "c10d::TCPStore::get c10d::FileStore::wait "
                   "c10d::FileStore::get"},
    {"WorkNCCL.wait", "c10d::ProcessGroupNCCL::WorkNCCL::wait "
                      "c10d::ProcessGroupNCCL::WorkNCCL::synchronize*"},
};

/* A GPU may be at work behind NCCL, and any process may write to a store. As
 * polls, waits for those are never proof of a hang. */
static const struct {
    enum call_class class;
    const char *calls;
} classes[] = {
    {CALL_POLL, "Store.wait WorkNCCL.wait"},
    {CALL_PEER, "send recv send_object_list recv_object_list"},
    {CALL_COLLECTIVE,
     "Work.wait backward barrier monitored_barrier all_reduce* "
     "all_gather* all_to_all* broadcast* reduce "
     "reduce_scatter* gather* scatter*"},
};

const char *torch_call(const char *function)
{
    if (!function || !text_starts_with(function, "c10d::"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        if (names_match(waits[i].functions, function))
            return waits[i].call;
    }
    return NULL;
}

bool torch_call_is_vague(const char *call)
{
    return call && names_match("Work.wait WorkNCCL.wait", call);
}

enum call_class torch_call_class(const char *call)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (names_match(classes[i].calls, call))
            return classes[i].class;
    }
    return CALL_LOCAL;
}

bool torch_is_library(const char *path)
{
    return path && names_match("libtorch.so* libtorch_* libc10.so* libc10_* "
                               "libgloo* libtensorpipe*",
                               text_basename(path));
}

bool torch_is_poller(const char *function)
{
    return function &&
           names_match("gloo::transport::*::Loop::run "
                       "c10d::ProcessGroupNCCL::*[Ww]atchdog* "
                       "c10d::ProcessGroupNCCL::*[Hh]eartbeatMonitor* "
                       "c10d::ProcessGroupNCCL::workCleanupLoop "
                       "c10d::detail::*Daemon::run",
                       function);
}

bool torch_is_launcher(const char *word)
{
    return names_match("torchrun torch.distributed.run "
                       "torch.distributed.launch accelerate accelerate-launch "
                       "accelerate.commands.* deepspeed deepspeed.launcher.*",
                       text_basename(word));
}
