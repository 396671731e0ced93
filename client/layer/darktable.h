#pragma once

#include <glib.h>
#include <stdbool.h>

/* The module that stands for blending, which follows any other module as a part of it. */
extern const char darktable_blending[];

/* The kernel files that blending may use, with its masks. */
extern const char *const darktable_blending_files[];

/* Whether the module may be blended, and changes the pipe's white level in a way that must not happen twice. darktable
 * does not take that back when it does a module again on the CPU. */
bool darktable_runs_only_once(const char *module);

/* A device's name as darktable's configuration keys have it, for g_free(): its letters and digits, in some releases
 * without Mesa's details in brackets. */
static inline char *darktable_fold(const char *name, bool with_details)
{
    GString *folded = g_string_new(NULL);
    for (; *name && (with_details || !g_str_has_prefix(name, " (")); name++)
        if (g_ascii_isalnum(*name))
            g_string_append_c(folded, g_ascii_tolower(*name));
    return g_string_free(folded, FALSE);
}
