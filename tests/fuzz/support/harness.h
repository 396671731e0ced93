/* What a harness gives and gets. Every harness runs in a scratch folder, with no way to the machine's buses or state.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each harness defines this. `text` is its own to change, and has a NUL after `size` bytes. True if the product took
 * the input as good, as it must take every seed. */
bool harness_try(char *text, size_t size);

/* A property that holds for any input. */
#define EXPECT(condition) ((condition) ? (void)0 : harness_fail(G_STRLOC ": expected " #condition))
_Noreturn void harness_fail(const char *message);

/* The path of `name` in the scratch folder, for g_free(). */
char *harness_path(const char *name);
/* The same, after writing that file. */
char *harness_write(const char *name, const void *content, size_t size);
void harness_remove(const char *name);
