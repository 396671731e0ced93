#pragma once

#include <glib.h>

/* The module that stands for blending, which follows any other module as a part of it. */
extern const char darktable_blending[];

/* A name as darktable's configuration keys have it, for g_free(). */
static inline char *darktable_fold(const char *name)
{
    GString *folded = g_string_new(NULL);
    for (; *name; name++)
        if (g_ascii_isalnum(*name))
            g_string_append_c(folded, g_ascii_tolower(*name));
    return g_string_free(folded, FALSE);
}
