#include "cli/top/live.h"

#include <sys/param.h>

#include "cli/top/detail.h"
#include "cli/top/joblist.h"
#include "cli/top/screen.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/phrase.h"

enum {
    POLL_MS = 50,
    REDRAW_MS = 1000,
    OLD_MS = 4000,
};

/* The latest answer to one question. */
struct news {
    json_t *answer; /* NULL before the first */
    int64_t received_ms;
};

struct live {
    struct feed *feed;
    const json_t *list_question;
    struct render_style style;
    enum {
        VIEW_JOBS,
        VIEW_JOB,
    } view;
    bool helps;
    bool failed;
    struct error failure;
    struct news jobs;
    struct news job;
    size_t chosen;     /* among jobs */
    size_t first_job;  /* on the screen */
    size_t first_line; /* of the job's page, or of the help */
    size_t turns;      /* to another world */
};

static const char *const help[] = {
    "Up Down, k j     choose a job, or scroll",
    "PgUp PgDn, g G   by a screen; to an end",
    "Enter, Right     show the chosen job",
    "Esc, Left        go back",
    "Tab              the job's next world",
    "?, h             this help",
    "q                quit",
};

static const json_t *job_at(const json_t *list, size_t index)
{
    return json_object_get(json_array_get(json_object_get(list, "jobs"), index),
                           "job");
}

static size_t count_jobs(const json_t *list)
{
    return json_array_size(json_object_get(list, "jobs"));
}

/* The caller owns it. */
static json_t *question_about(const json_t *job)
{
    return xcheck(json_pack("{sO? sO? sO?}", "id", json_object_get(job, "id"),
                            "owner", json_object_get(job, "uid"), "attempt",
                            json_object_get(job, "attempt")));
}

static bool is_same_job(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"id", "uid", "attempt"};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!json_equal(json_object_get(a, keys[i]),
                        json_object_get(b, keys[i])))
            return false;
    }
    return true;
}

/* The choice follows its job as the order changes. At the top it stays there,
 * with the worst. */
static void follow_choice(struct live *live, const json_t *list)
{
    const json_t *job = job_at(live->jobs.answer, live->chosen);

    for (size_t i = 0; live->chosen > 0 && i < count_jobs(list); i++) {
        if (is_same_job(job, job_at(list, i))) {
            live->chosen = i;
            return;
        }
    }
}

static bool take_news(struct live *live)
{
    struct news *news = live->view == VIEW_JOBS ? &live->jobs : &live->job;
    json_t *answer;

    if (!feed_take(live->feed, &answer, &live->failure))
        return false;
    live->failed = !answer;
    text_scrub(live->failure.text);
    if (!answer)
        return true;
    if (live->view == VIEW_JOBS)
        follow_choice(live, answer);
    json_decref(news->answer);
    *news = (struct news){answer, clock_now_ms()};
    return true;
}

static void add_help(struct page *page)
{
    page_line(page, page_paint(page, TONE_STRONG, "Keys"));
    for (size_t i = 0; i < COUNT_OF(help); i++)
        page_line(page, help[i]);
    page_line(page, "");
    page_line(page, page_paint(page, TONE_STRONG, "Ranks"));
    for (enum state state = 0; state < STATE_COUNT; state++)
        page_line(page,
                  arena_printf(page->arena, "%s %s", rankmap_cell(page, state),
                               state_name(state)));
    page_line(page, "A cell of many ranks shows the odd one.");
}

/* It keeps the start of the page, so that it is seen whatever the width. */
static void add_trouble(const struct live *live, const struct news *news,
                        struct page *page)
{
    struct page trouble = *page;
    int64_t age_ms = clock_now_ms() - news->received_ms;

    if (!live->failed)
        return;
    trouble.style.columns = MAX(screen_columns(), 10);
    page_wrap(&trouble, TONE_ALARM,
              arena_printf(page->arena, "Trying again: %s", live->failure.text),
              3);
    if (news->answer)
        page_line(
            &trouble,
            arena_printf(page->arena, "This is from %s ago.",
                         phrase_duration(page->arena, (double)age_ms / 1000)));
    page_line(&trouble, "");
    trouble.style = page->style;
    *page = trouble;
}

static void add_jobs(struct live *live, struct page *page, size_t rows)
{
    size_t jobs = count_jobs(live->jobs.answer);
    size_t above = page->count + JOBLIST_HEAD_LINES;
    size_t count = rows > above ? rows - above : 1;

    live->chosen = MIN(live->chosen, MAX(jobs, 1) - 1);
    live->first_job = MIN(live->first_job, jobs - MIN(jobs, count));
    live->first_job = MIN(live->first_job, live->chosen);
    if (live->chosen >= live->first_job + count)
        live->first_job = live->chosen + 1 - count;
    joblist_draw(
        page, screen_columns(), live->jobs.answer,
        &(struct joblist_window){live->first_job, count, live->chosen});
}

static const char *footer(const struct live *live, const struct news *news,
                          const struct page *page, bool more)
{
    const json_t *worlds = json_object_get(
        json_object_get(live->job.answer, "activity"), "worlds");
    int64_t age_ms = clock_now_ms() - news->received_ms;
    const char *keys = "Enter ranks  ";

    if (live->helps || live->view == VIEW_JOB)
        keys = arena_printf(
            page->arena, "Esc back  %s%s", more ? "Down more  " : "",
            !live->helps && json_array_size(worlds) > 1 ? "Tab world  " : "");
    keys = arena_printf(page->arena, " q quit  %s? help ", keys);
    if (news->answer && age_ms >= OLD_MS)
        keys = arena_printf(page->arena, " %s old |%s",
                            phrase_duration(page->arena, (double)age_ms / 1000),
                            keys);
    return page_paint(page, TONE_CHOSEN, keys);
}

static size_t body_rows(void)
{
    return (size_t)MAX(screen_rows() - 1, 1);
}

static void draw(struct live *live)
{
    const struct news *news =
        live->view == VIEW_JOBS ? &live->jobs : &live->job;
    size_t rows = body_rows();
    struct page page;

    live->style.columns = screen_columns();
    page = page_start(arena_create(), &live->style);
    if (!live->helps)
        add_trouble(live, news, &page);
    if (live->helps)
        add_help(&page);
    else if (!news->answer)
        page_line(&page, live->failed ? "" : "Asking jobpulsed...");
    else if (live->view == VIEW_JOBS)
        add_jobs(live, &page, rows);
    else if (json_is_null(news->answer))
        page_line(&page, "This job is no longer on record.");
    else
        detail_draw(&page, (struct extent){screen_columns(), screen_rows()},
                    news->answer, live->turns);
    live->first_line =
        MIN(live->first_line, page.count - MIN(page.count, rows));
    screen_show(
        &page, live->first_line,
        footer(live, news, &page, live->first_line + rows < page.count));
    arena_destroy(page.arena);
}

/* draw() brings the position back within its page. */
static void move_by(struct live *live, enum press press)
{
    size_t *position = live->view == VIEW_JOBS && !live->helps
                           ? &live->chosen
                           : &live->first_line;
    size_t stride = press == PRESS_UP || press == PRESS_DOWN ? 1 : body_rows();

    if (press == PRESS_FIRST || press == PRESS_LAST)
        stride = INT32_MAX;
    if (press == PRESS_UP || press == PRESS_PAGE_UP || press == PRESS_FIRST)
        *position -= MIN(*position, stride);
    else
        *position += stride;
}

static void open_job(struct live *live)
{
    const json_t *job = job_at(live->jobs.answer, live->chosen);
    json_t *question;

    if (live->helps || live->view == VIEW_JOB || !job)
        return;
    question = question_about(job);
    feed_turn_to(live->feed, question);
    json_decref(question);
    json_decref(live->job.answer);
    live->job.answer = NULL;
    live->view = VIEW_JOB;
    live->turns = 0;
}

static void go_back(struct live *live)
{
    if (!live->helps && live->view == VIEW_JOB) {
        feed_turn_to(live->feed, live->list_question);
        live->view = VIEW_JOBS;
    }
    live->helps = false;
    live->first_line = 0;
}

static void obey(struct live *live, enum press press)
{
    if (press == PRESS_OPEN) {
        open_job(live);
    } else if (press == PRESS_BACK) {
        go_back(live);
    } else if (press == PRESS_NEXT) {
        live->turns++;
    } else if (press == PRESS_HELP) {
        live->helps = !live->helps;
        live->first_line = 0;
    } else if (press != PRESS_NONE && press != PRESS_OTHER) {
        move_by(live, press);
    }
}

void live_run(struct feed *feed, const json_t *question,
              const json_t *list_question, const struct render_style *style)
{
    struct live live = {.feed = feed,
                        .list_question = list_question,
                        .style = *style,
                        .view = json_object_get(question, "id") ? VIEW_JOB
                                                                : VIEW_JOBS};
    enum press press = PRESS_OTHER;
    int64_t drawn_ms = 0;

    /* For emphasis. The screen leaves out colours that are not wanted. */
    live.style.colour = true;
    for (; press != PRESS_QUIT; press = screen_await_press(POLL_MS)) {
        obey(&live, press);
        if (take_news(&live) || press != PRESS_NONE ||
            clock_now_ms() - drawn_ms >= REDRAW_MS) {
            draw(&live);
            drawn_ms = clock_now_ms();
        }
    }
    json_decref(live.jobs.answer);
    json_decref(live.job.answer);
}
