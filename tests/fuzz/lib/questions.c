#include "tests/fuzz/lib/questions.h"

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/store/history/filter.h"
#include "common/store/history/history.h"
#include "tests/fuzz/lib/check.h"

static json_t *list_jobs(struct store *store, const json_t *arguments,
                         struct error *err)
{
    return history_jobs(store, arguments, FILTER_MAX_LIMIT, err);
}

static void ask_each(const json_t *report, const json_t *arguments)
{
    history_fn *const kinds[] = {list_jobs, history_incidents, history_nodes,
                                 history_signatures, history_incident};
    struct error err;
    struct store *store = xcheck(store_open_memory(&err));

    CHECK(store_put(store, report, &err) == 0);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        json_t *answer = kinds[i](store, arguments, &err);

        CHECK(answer || kinds[i] == history_incident);
        if (json_is_object(answer))
            check_json(answer);
        json_decref(answer);
    }
    store_close(store);
}

void questions_ask(const json_t *report, const char *arguments)
{
    json_t *asked = json_loads(arguments, 0, NULL);
    json_t *imposed = json_pack("{ss si sb sI}", "cluster", "main", "owner", 0,
                                "admin", true, "live_ms", clock_wall_ms());
    struct filter filter;
    struct error err;

    if (json_object_update(asked, imposed) == 0) {
        if (filter_read(&filter, asked, &err) == 0)
            ask_each(report, asked);
        filter_clear(&filter);
    }
    json_decref(imposed);
    json_decref(asked);
}
