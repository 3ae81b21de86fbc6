#include "common/base/supervisor.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "common/base/log.h"

struct supervisor {
    struct event_base *base;
    int (*reload)(void *owner, struct error *err);
    void *owner;
};

static void on_event(evutil_socket_t number, short events, void *argument)
{
    struct supervisor *supervisor = argument;
    struct error err;

    if (!(events & EV_SIGNAL)) {
        sd_notify(0, "WATCHDOG=1");
    } else if (number != SIGHUP) {
        event_base_loopbreak(supervisor->base);
    } else {
        sd_notify(0, "RELOADING=1");
        if (supervisor->reload(supervisor->owner, &err) < 0)
            log_error("keeping the old settings: %s", err.text);
        else
            log_warning("reloaded the settings and the key");
        sd_notify(0, "READY=1");
    }
}

void supervisor_run(struct event_base *base,
                    int (*reload)(void *owner, struct error *err), void *owner)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    struct supervisor supervisor = {base, reload, owner};
    struct event *watchdog =
        xcheck(event_new(base, -1, EV_PERSIST, on_event, &supervisor));
    struct event *events[COUNT_OF(signals)];
    uint64_t limit_us;

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        events[i] =
            xcheck(evsignal_new(base, signals[i], on_event, &supervisor));
        event_add(events[i], NULL);
    }
    if (sd_watchdog_enabled(0, &limit_us) > 0)
        event_add(watchdog, &(struct timeval){(time_t)(limit_us / 3 / 1000000),
                                              (long)(limit_us / 3 % 1000000)});
    sd_notify(0, "READY=1");
    event_base_dispatch(base);
    sd_notify(0, "STOPPING=1");
    /* A second signal must not cut the clean-up short. */
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        event_free(events[i]);
        signal(signals[i], SIG_IGN);
    }
    event_free(watchdog);
}
