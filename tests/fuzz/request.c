/* What a worker reads: a message a line. Jobs are planned, and run on small pictures. */
#include "harness.h"
#include "inner_worker.h"

bool harness_try(char *text, G_GNUC_UNUSED size_t size)
{
    bool good = true;
    for (char *line; (line = strsep(&text, "\n"));) {
        AUTO_JSON *message = json_tokener_parse(line);
        if (!json_object_is_type(message, json_type_object)) /* the worker would exit */
            return false;
        AUTO_JSON *answer = inner_worker_ask(message);
        const char *error = json_string(answer, "error", NULL);
        EXPECT(!error || json_string(answer, "message", "")[0]);
        good &= !error || g_str_equal(error, "Cancelled");
    }
    return good;
}
