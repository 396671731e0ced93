/* What a client sends: job graphs, descriptions of buffers, rules and every other call, one a line. */
#include "simulation.h"
#include "state_files.h"

bool harness_try(char *text, G_GNUC_UNUSED size_t size)
{
    harness_remove("state");
    g_autofree char *calls =
        g_strconcat("Compute1.RegisterBuffer (handle 0,)&\nCompute1.RegisterBuffer (handle 1,)&\n", text, NULL);
    bool good = simulation_run(calls, NULL).calls_succeeded;
    expect_sound_state_files();
    return good;
}
