#include "base/report.h"

static size_t count_of(const json_object *report)
{
    return 1 + json_length(json_member(report, "nodes", json_type_array));
}

static json_object *time_at(const json_object *report, size_t index)
{
    const json_object *owner =
        index == 0 ? report : json_object_array_get_idx(json_member(report, "nodes", json_type_array), index - 1);
    return json_member(owner, "ms", json_type_double);
}

size_t report_get_times(const json_object *report, double *times)
{
    for (size_t i = 0; i < count_of(report); i++)
        times[i] = json_object_get_double(time_at(report, i));
    return count_of(report);
}

bool report_set_times(json_object *report, const double *times, size_t count)
{
    if (!report || count != count_of(report))
        return false;
    for (size_t i = 0; i < count; i++)
        json_object_set_double(time_at(report, i), times[i]);
    return true;
}
