#include "tests/unit/unit.h"

#include <signal.h>
#include <string.h>

#include "common/verdict/toll.h"

enum {
    MAX_RANKS = 6,
    FINALIZED = 1,
    OUTLIVED = 2,
    SURVIVED = 4,
    TRACED = 8,
    BY_LAUNCHER = 16,
    IN_CALL = 32,
    TORCH = 64,
};

struct end {
    Pb__Cause cause;
    uint32_t number; /* the signal, or the exit code */
    int at_ms;
    unsigned flags;
};

#define EXIT PB__CAUSE__EXITED
#define KILL PB__CAUSE__KILLED
#define FAULT PB__CAUSE__FAULTED
#define ABORT PB__CAUSE__ABORTED

/* Roles have a letter for each rank: plain, earlier, culprit or bystander. */
static const struct {
    const char *name;
    const char *roles;
    struct end ends[MAX_RANKS];
} cases[] = {
    {"fault",
     "bcb",
     {{KILL, SIGTERM, 1000, 0},
      {FAULT, SIGFPE, 0, 0},
      {KILL, SIGKILL, 1001, 0}}},
    {"kills overtake the fault",
     "bcb",
     {{KILL, SIGKILL, 0, 0}, {FAULT, SIGFPE, 5, 0}, {KILL, SIGKILL, 1, 0}}},
    {"fault during a teardown",
     "ppp",
     {{KILL, SIGTERM, 0, 0}, {FAULT, SIGSEGV, 900, 0}, {KILL, SIGTERM, 1, 0}}},
    {"alike and unlike",
     "ccb",
     {{FAULT, SIGSEGV, 0, 0},
      {FAULT, SIGSEGV, 30, 0},
      {FAULT, SIGABRT, 40, 0}}},
    {"MPI aborts after a peer's kill",
     "cbb",
     {{KILL, SIGKILL, 0, TRACED},
      {ABORT, 1, 2, TRACED | IN_CALL},
      {ABORT, 1, 3, TRACED | IN_CALL}}},
    {"the caller of MPI_Abort is killed last",
     "bbc",
     {{KILL, SIGKILL, 0, TRACED | BY_LAUNCHER},
      {KILL, SIGKILL, 1, TRACED | BY_LAUNCHER},
      {ABORT, SIGKILL, 2, TRACED}}},
    {"one is killed, and then the rest",
     "cbb",
     {{KILL, SIGTERM, 0, 0},
      {KILL, SIGTERM, 1000, 0},
      {KILL, SIGTERM, 1001, 0}}},
    {"an exception, and those of the peers that it leaves",
     "bcb",
     {{EXIT, 1, 40, TORCH}, {EXIT, 1, 0, TORCH}, {EXIT, 1, 50, TORCH}}},
    {"all are killed",
     "ppp",
     {{KILL, SIGTERM, 0, 0}, {KILL, SIGTERM, 90, 0}, {KILL, SIGKILL, 1000, 0}}},
    {"error exit",
     "cbb",
     {{EXIT, 3, 0, 0}, {KILL, SIGKILL, 1, 0}, {KILL, SIGKILL, 1, 0}}},
    {"error exits after finalizing",
     "ppp",
     {{EXIT, 3, 0, FINALIZED}, {EXIT, 3, 1, FINALIZED}, {KILL, SIGTERM, 9, 0}}},
    {"a call belies finalizing",
     "cbb",
     {{EXIT, 3, 0, FINALIZED},
      {KILL, SIGKILL, 1, IN_CALL},
      {KILL, SIGKILL, 1, 0}}},
    {"all exit by themselves",
     "ppp",
     {{EXIT, 1, 0, 0}, {EXIT, 2, 1, 0}, {EXIT, 0, 2, 0}}},
    {"a time limit long after an exit",
     "ppp",
     {{EXIT, 0, 0, 0}, {KILL, SIGTERM, 60000, 0}, {KILL, SIGTERM, 60000, 0}}},
    {"a fault soon after a kill",
     "ecbb",
     {{KILL, SIGKILL, 0, 0},
      {FAULT, SIGSEGV, 50, 0},
      {KILL, SIGTERM, 1000, 0},
      {KILL, SIGTERM, 1000, 0}}},
    {"a survived fault, then a teardown",
     "epp",
     {{FAULT, SIGSEGV, 0, OUTLIVED | SURVIVED},
      {KILL, SIGTERM, 9000, 0},
      {KILL, SIGTERM, 9000, 0}}},
    {"progress until the launcher reacts",
     "cbb",
     {{FAULT, SIGSEGV, 0, OUTLIVED},
      {KILL, SIGTERM, 2000, 0},
      {KILL, SIGTERM, 2000, 0}}},
    {"they finish long after, while nobody listens",
     "epp",
     {{FAULT, SIGSEGV, 0, 0},
      {EXIT, 0, 600000, FINALIZED},
      {EXIT, 0, 600000, FINALIZED}}},
    {"the survivors finish",
     "epp",
     {{FAULT, SIGSEGV, 0, OUTLIVED},
      {EXIT, 0, 2000, FINALIZED},
      {EXIT, 0, 2000, FINALIZED}}},
};

static Pb__Death record_of(const struct end *end)
{
    Pb__Death record = PB__DEATH__INIT;

    record.cause = end->cause;
    *(end->cause == EXIT ? &record.exit_code : &record.signal) = end->number;
    record.has_finalized = end->cause == EXIT;
    record.finalized = (end->flags & FINALIZED) != 0;
    record.traced = (end->flags & TRACED) != 0;
    record.torch_error = (end->flags & TORCH) != 0;
    record.call = end->flags & IN_CALL ? "MPI_Recv" : NULL;
    if (end->flags & BY_LAUNCHER)
        record.sender = PB__SENDER__LAUNCHER;
    return record;
}

static void roles_follow_from_the_deaths(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t size = (uint32_t)strlen(cases[i].roles);
        struct arena *arena = arena_create();
        Pb__Death records[MAX_RANKS];
        struct death deaths[MAX_RANKS];
        struct death_list list = {
            .items = deaths, .count = size, .uses_mpi = true, .ended = true};
        char roles[MAX_RANKS + 1] = "";
        struct toll toll;

        for (uint32_t rank = 0; rank < size; rank++) {
            const struct end *end = &cases[i].ends[rank];

            records[rank] = record_of(end);
            deaths[rank] = (struct death){.record = &records[rank],
                                          .rank = rank,
                                          .at_us = end->at_ms * INT64_C(1000),
                                          .outlived = end->flags & OUTLIVED,
                                          .survived = end->flags & SURVIVED};
        }
        toll = toll_take(&list, size, arena);
        for (size_t j = 0; j < toll.count; j++)
            roles[toll.deaths[j].rank] = "pecb"[toll.deaths[j].role];
        arena_destroy(arena);
        if (strcmp(roles, cases[i].roles) != 0)
            fail_msg("%s: %s, not %s", cases[i].name, roles, cases[i].roles);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_follow_from_the_deaths),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
