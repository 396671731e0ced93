/* What workers send to the broker, as a script for stand_in.h. */
#include "simulation.h"
#include "state_files.h"

bool harness_try(char *text, G_GNUC_UNUSED size_t size)
{
    harness_remove("state");
    bool good = simulation_run(simulation_usual_calls, text).answers_used;
    expect_sound_state_files();
    return good;
}
