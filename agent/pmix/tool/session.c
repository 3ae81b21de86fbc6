#include "agent/pmix/tool/session.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>

#include "common/rankset.h"
#include "common/wire/codec.h"

/* No settings of the user's, no shared memory, and no munge. */
static void configure_library(void)
{
    setenv("PMIX_PARAM_FILE_PASSED", "1", 1);
    setenv("PMIX_MCA_gds", "hash", 1);
    setenv("PMIX_MCA_psec", "native", 1);
}

int session_open(const char *uri, struct error *err)
{
    pmix_info_t server = {0};
    pmix_proc_t self;
    pmix_status_t status;

    configure_library();
    PMIx_Info_load(&server, PMIX_SERVER_URI, uri, PMIX_STRING);
    status = PMIx_tool_init(&self, &server, 1);
    PMIX_INFO_DESTRUCT(&server);
    if (status != PMIX_SUCCESS)
        return error_set(err, "connecting: %s", PMIx_Error_string(status));
    return 0;
}

static int by_host_and_rank(const void *a, const void *b)
{
    const pmix_proc_info_t *left = a;
    const pmix_proc_info_t *right = b;
    int order = strcmp(left->hostname, right->hostname);

    return order ? order : left->proc.rank < right->proc.rank ? -1 : 1;
}

static void add_placements(const pmix_data_array_t *table, uint32_t size,
                           Pb__AttachReply *reply, struct arena *arena)
{
    const pmix_proc_info_t *all = table->array;
    pmix_proc_info_t *rows = arena_alloc(arena, table->size + 1, sizeof(*rows));
    struct rankset ranks = {0};
    size_t count = 0;

    for (size_t i = 0; i < table->size; i++) {
        if (all[i].hostname && all[i].proc.rank < size)
            rows[count++] = all[i];
    }
    qsort(rows, count, sizeof(*rows), by_host_and_rank);
    for (size_t i = 0; i < count; i++) {
        Pb__Placement *placement;

        rankset_add(&ranks, rows[i].proc.rank);
        if (i + 1 < count && !strcmp(rows[i].hostname, rows[i + 1].hostname))
            continue;
        placement = codec_new(arena, &pb__placement__descriptor);
        placement->node = arena_strdup(arena, rows[i].hostname);
        placement->ranks = rankset_text(&ranks, arena);
        ARENA_APPEND(arena, reply->placements, reply->n_placements, placement);
        rankset_clear(&ranks);
    }
}

/* Servers differ in how many arrays of results they wrap the table in. */
static const pmix_data_array_t *unwrap(const pmix_info_t *results, size_t count)
{
    for (size_t i = 0; i < count;) {
        const pmix_value_t *value = &results[i++].value;

        if (value->type != PMIX_DATA_ARRAY || !value->data.darray ||
            PMIX_CHECK_KEY(&results[i - 1], PMIX_QUERY_QUALIFIERS))
            continue;
        if (value->data.darray->type == PMIX_PROC_INFO)
            return value->data.darray;
        if (value->data.darray->type == PMIX_INFO) {
            results = value->data.darray->array;
            count = value->data.darray->size;
            i = 0;
        }
    }
    return NULL;
}

void session_read_table(const Pb__AttachRequest *request,
                        Pb__AttachReply *reply, struct arena *arena)
{
    char *keys[] = {PMIX_QUERY_PROC_TABLE, NULL};
    pmix_info_t world = {0};
    pmix_query_t query = {.keys = keys, .qualifiers = &world, .nqual = 1};
    pmix_info_t *results = NULL;
    size_t count = 0;

    PMIx_Info_load(&world, PMIX_NSPACE, request->world, PMIX_STRING);
    if (PMIx_Query_info(&query, 1, &results, &count) == PMIX_SUCCESS) {
        const pmix_data_array_t *table = unwrap(results, count);

        if (table)
            add_placements(table, request->size, reply, arena);
        PMIX_INFO_FREE(results, count);
    }
    PMIX_INFO_DESTRUCT(&world);
}

void session_close(void)
{
    PMIx_tool_finalize();
}
