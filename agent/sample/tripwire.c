#include "agent/sample/tripwire.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <unistd.h>

#include "agent/arch/arch.h"
#include "agent/sample/perf.h"

int tripwire_arm(struct tripwire *wire, pid_t tid, uint64_t address)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = HW_BREAKPOINT_X,
        .bp_addr = address,
        .bp_len = arch.breakpoint_length,
        .sample_period = 1,
    };
    int fd = address ? perf_open(&attributes, tid) : -1;

    if (fd < 0)
        return -1;
    if (perf_start(fd, 1) < 0) {
        close(fd);
        return -1;
    }
    *wire = (struct tripwire){address, fd};
    return 0;
}

bool tripwire_fired(struct tripwire *wire)
{
    uint64_t hits = 0;

    if (!wire->address)
        return false;
    /* A wire that cannot be read proves nothing, so it must not stay armed. */
    if (read(wire->fd, &hits, sizeof(hits)) != sizeof(hits) || hits > 0)
        tripwire_disarm(wire);
    return hits > 0;
}

void tripwire_disarm(struct tripwire *wire)
{
    if (wire->address)
        close(wire->fd);
    *wire = (struct tripwire){0};
}

static void target(void)
{
    __asm__ volatile("");
}

bool tripwire_works(void)
{
    void (*volatile call)(void) = target;
    struct tripwire wire = {0};
    bool works = true;

    for (int i = 0; i < 2 && works; i++) {
        if (tripwire_arm(&wire, 0, (uintptr_t)call) < 0)
            return false;
        works = !tripwire_fired(&wire);
        call();
        works = works && tripwire_fired(&wire);
        tripwire_disarm(&wire);
    }
    errno = works ? 0 : ENOTSUP;
    return works;
}
