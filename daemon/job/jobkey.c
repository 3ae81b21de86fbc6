#include "daemon/job/jobkey.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/report/field.h"

bool jobkey_equal(const Pb__JobKey *a, const Pb__JobKey *b)
{
    return a->uid == b->uid && a->attempt == b->attempt &&
           text_equal(a->id, b->id);
}

Pb__JobKey jobkey_copy(const Pb__JobKey *key)
{
    Pb__JobKey copy = PB__JOB_KEY__INIT;

    copy.id = xstrdup(key->id);
    copy.uid = key->uid;
    copy.attempt = key->attempt;
    return copy;
}

Pb__JobKey jobkey_of_report(const json_t *report)
{
    const json_t *job = json_object_get(report, "job");
    Pb__JobKey key = PB__JOB_KEY__INIT;

    if (json_is_integer(json_object_get(job, "uid")) &&
        json_is_integer(json_object_get(job, "attempt")))
        key.id = (char *)field_raw(job, "id");
    key.uid = field_count(job, "uid");
    key.attempt = field_count(job, "attempt");
    return key;
}
