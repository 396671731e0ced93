/* A .cube file. */
#include "apply/cube.h"

#include <math.h>

#include "client.h"
#include "formats/handles.h"

bool harness_try(char *text, size_t size)
{
    g_autofree char *path = harness_write("table.cube", text, size);
    cube read;
    failure why;
    int result = cube_read(harness_client(), path, &read, &why);
    g_autoptr(gpc_image) table = read.table;
    if (result < 0) {
        EXPECT(strstr(why.message, path));
        return false;
    }
    int edge = gpc_image_width(table);
    EXPECT(edge >= 2 && gpc_image_height(table) == edge * edge);
    for (int i = 0; i < 3 * edge * edge * edge; i++)
        EXPECT(isfinite(((const float *)gpc_image_data(table))[i]));
    for (int channel = 0; channel < 3; channel++)
        EXPECT(read.low[channel] < read.high[channel] && isfinite(read.high[channel] - read.low[channel]));
    return true;
}
