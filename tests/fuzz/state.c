/* State files, each a line of NAME <tab> TEXT. A broker then starts with them and goes through its usual work. */
#include "base/ledger.h"
#include "harness.h"
#include "simulation.h"

static const char *const names[] = {
    "gpucompute/rules.json",         "gpucompute/rules.json.good", "gpucompute/rules.json.damaged",
    "gpucompute/verdicts.json",      "gpucompute/history.json",    "system/rules.json",
    "gpucompute/verdicts.json.good", "gpucompute/costs.json",      NULL,
};

/* What is read must survive being saved, since that is how it reaches the thread that writes. */
static bool parses(const char *text)
{
    AUTO_JSON *ledger = NULL, *again = NULL;
    failure why;
    if (ledger_parse(text, strlen(text), &ledger, &why) < 0)
        return false;
    CLEANUP(free_memory) char *printed = ledger_print(ledger);
    EXPECT(ledger_parse(printed, strlen(printed), &again, &why) == 0);
    EXPECT(json_object_object_length(again) == json_object_object_length(ledger));
    return true;
}

bool harness_try(char *text, G_GNUC_UNUSED size_t size)
{
    harness_remove("state");
    bool good = true;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *name = strsep(&line, "\t");
        if (!line || !g_strv_contains(names, name))
            return false;
        g_autofree char *relative = g_strconcat("state/", name, NULL);
        g_free(harness_write(relative, line, strlen(line)));
        good &= parses(line);
    }
    return simulation_run(simulation_usual_calls, NULL).calls_succeeded && good;
}
