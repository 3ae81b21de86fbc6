#include "daemon/reach.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "daemon/job/notices.h"

/* When Slurm ends a job, it ends our step a moment before the command. */
#define LOSS_DELAY_MS 3000
/* For the agents on other nodes to find the ranks that are not here. */
#define SEARCH_MS 10000

/* Takes over text, which may be NULL, in place of what was held. */
static void hold_notice(struct reach *reach, char *text, int64_t delay_ms)
{
    free(reach->notice);
    reach->notice = text_scrub(text);
    reach->notice_ms = clock_now_ms() + delay_ms;
}

void reach_tick(struct reach *reach, int64_t now_ms)
{
    if (!reach->notice || !reach->job || reach->ended ||
        now_ms < reach->notice_ms)
        return;
    job_notice(reach->job, reach->notice);
    hold_notice(reach, NULL, 0);
}

static void take_report(struct reach *reach, const char *node,
                        Pb__Report report)
{
    struct job *job = jobs_get(reach->jobs, report.job);
    bool expected = outposts_are_expected(reach->outposts);

    if (!reach->has_ranks && expected && !reach->stood_down)
        hold_notice(reach, NULL, 0);
    reach->has_ranks = true;
    /* Other nodes have agents too, which may report seconds later. */
    if (expected || reach->stood_down || (reach->outposts && reach->ended))
        report.elsewhere = false;
    if (job)
        job_report(job, node, &report, clock_now_ms());
}

static void take_no_ranks(struct reach *reach, const Pb__NoRanks *none)
{
    struct job *job = jobs_get(reach->jobs, none->job);
    char *text;

    if (outposts_are_expected(reach->outposts)) {
        if (!reach->has_ranks)
            hold_notice(reach, notices_no_ranks_anywhere(none->launcher),
                        SEARCH_MS);
    } else if (job) {
        text = text_scrub(notices_no_ranks(none->launcher));
        job_notice(job, text);
        free(text);
    }
}

void reach_take(struct reach *reach, const char *node,
                const ProtobufCMessage *message)
{
    const Pb__Report *report = MESSAGE_AS(message, Report, report);
    const Pb__NoRanks *none = MESSAGE_AS(message, NoRanks, no_ranks);

    if (report)
        take_report(reach, node, *report);
    if (none && !reach->stood_down)
        take_no_ranks(reach, none);
}

static void on_message(void *reach, const char *node,
                       const ProtobufCMessage *message)
{
    reach_take(reach, node, message);
}

/* An agent's silence would read as a lost node, so nothing more is judged. */
static void stand_down(struct reach *reach, char *notice)
{
    reach->stood_down = true;
    hold_notice(reach, notice, LOSS_DELAY_MS);
    if (reach->job)
        job_freeze(reach->job);
    outposts_dismiss(reach->outposts);
}

static void on_left(void *owner, const char *node)
{
    struct reach *reach = owner;

    if (reach->ended)
        reach->on_agent_left(reach->owner);
    else if (!reach->stood_down)
        stand_down(reach, notices_outpost_lost(node));
}

static void on_step_end(void *owner, const char *complaint)
{
    struct reach *reach = owner;

    if (complaint && !reach->stood_down)
        hold_notice(reach, notices_no_step(complaint), 0);
}

void reach_add_step(struct reach *reach, struct event_base *base, int fd)
{
    struct outposts_owner owner = {on_message, on_left, on_step_end, reach};

    reach->outposts = outposts_create(base, fd, &owner);
}

void reach_give_up(struct reach *reach)
{
    if (outposts_are_expected(reach->outposts) && !reach->ended)
        stand_down(reach, NULL);
}

void reach_end(struct reach *reach)
{
    reach->ended = true;
    outposts_dismiss(reach->outposts);
}

void reach_clear(struct reach *reach)
{
    outposts_destroy(reach->outposts);
    free(reach->notice);
}
