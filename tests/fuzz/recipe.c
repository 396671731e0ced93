/* A recipe. One that is read and saved must read back as the same chain. */
#include "apply/recipe.h"

#include "client.h"

static GPtrArray *read_steps(const char *path)
{
    g_autoptr(GPtrArray) steps = NULL;
    failure why;
    EXPECT(steps_parse(harness_client(), NULL, &steps, &why) == 0);
    if (recipe_read(harness_client(), path, steps, &why) == 0)
        return g_steal_pointer(&steps);
    EXPECT(strstr(why.message, path));
    return NULL;
}

bool harness_try(char *text, size_t size)
{
    g_autofree char *path = harness_write("first.recipe", text, size), *copy = harness_path("second.recipe");
    g_autoptr(GPtrArray) steps = read_steps(path);
    failure why;
    if (!steps || recipe_write(steps, copy, true, &why) < 0)
        return false;

    g_autoptr(GPtrArray) again = read_steps(copy);
    EXPECT(again && again->len == steps->len);
    for (guint i = 0; i < steps->len; i++) {
        const step *first = steps->pdata[i], *second = again->pdata[i];
        EXPECT(g_str_equal(first->name, second->name));
        EXPECT(g_str_equal(g_strchomp(first->parameters), g_strchomp(second->parameters)));
        EXPECT(g_hash_table_size(first->files) == g_hash_table_size(second->files));
    }
    return true;
}
