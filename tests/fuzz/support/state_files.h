#pragma once

#include "base/ledger.h"
#include "harness.h"

/* Whatever a broker was told, the next one must be able to read what it has saved. */
static inline void expect_sound_state_files(void)
{
    static const char *const names[] = {"rules.json", "verdicts.json", "history.json", "costs.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *folder = harness_path("state/gpucompute"), *path = g_build_filename(folder, names[i], NULL);
        g_autofree char *text = NULL, *aside = g_strconcat(path, ".damaged", NULL);
        AUTO_JSON *ledger = NULL;
        gsize size;
        failure why;
        EXPECT(!g_file_get_contents(path, &text, &size, NULL) || ledger_parse(text, size, &ledger, &why) == 0);
        EXPECT(!g_file_test(aside, G_FILE_TEST_EXISTS));
    }
}
