#include "agent/python/exit.h"

#define MAX_WIND_DOWN_NS INT64_C(10000000000)

/* After an exception, Python closes the group in good order, which ends its
 * threads and makes the peers fail. It then takes so long to exit that they may
 * overtake it, and leaves no stack of interest. */
void exit_review_torch(const struct life *life, struct autopsy *autopsy)
{
    Pb__Death *death = autopsy->death;
    int64_t closed_ns = life->first_thread_ended_ns;

    if (death->cause != PB__CAUSE__EXITED || death->exit_code == 0)
        return;
    death->has_torch_error = true;
    death->torch_error = true;
    death->has_finalized = false;
    death->finalized = false;
    autopsy->stack = NULL;
    if (closed_ns && closed_ns < autopsy->at_ns &&
        autopsy->at_ns - closed_ns < MAX_WIND_DOWN_NS)
        autopsy->at_ns = closed_ns;
}
