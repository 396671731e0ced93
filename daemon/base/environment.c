#include "base/environment.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAYERS "OPENCL_LAYERS="

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* False if none is left. */
static bool write_other_layers(char *into, const char *list)
{
    char *const start = stpcpy(into, LAYERS), *end = start;
    for (size_t length; *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (memmem(list, length, LAYER_FILE, strlen(LAYER_FILE)))
            continue;
        end = mempcpy(end > start ? stpcpy(end, ":") : end, list, length);
        *end = '\0';
    }
    return end > start;
}

char **environment_without_layer(void)
{
    const char *layers = getenv("OPENCL_LAYERS");
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(1, (count + 1) * sizeof *copy + sizeof LAYERS + (layers ? strlen(layers) : 0));
    if (!copy)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!starts_with(environ[i], LAYERS) && !starts_with(environ[i], LAYER_ADDRESS_VARIABLE "="))
            copy[kept++] = environ[i];
    char *others = (char *)(copy + count + 1);
    if (layers && write_other_layers(others, layers))
        copy[kept] = others;
    return copy;
}

void environment_drop_layer(void)
{
    static char **lasting;
    if (getenv(LAYER_ADDRESS_VARIABLE) && (lasting = environment_without_layer()))
        environ = lasting;
}
