#include "worker/view.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    LINE_FLOATS = 16,
    HUGE_PAGE = 2 << 20
};

static int line_start(int x)
{
    return x & -LINE_FLOATS;
}

size_t view_stride(gpc_rect window)
{
    /* An odd number of lines spreads a column over all sets of the cache. */
    return (size_t)(divide_up(window.x1 - line_start(window.x0) + GPC_ROW_SLACK, LINE_FLOATS) | 1) * LINE_FLOATS;
}

gpc_rect view_extent(gpc_rect window)
{
    return (gpc_rect){line_start(window.x0), window.y0, line_start(window.x0) + (int)view_stride(window), window.y1};
}

gpc_view view_over(float *data, int *rows, gpc_rect window, int slots)
{
    int stride = (int)view_stride(window);
    for (int row = 0; row < rect_height(window); row++)
        rows[row] = row < slots ? row * stride - line_start(window.x0) : rows[row - slots];
    return (gpc_view){data, rows, window};
}

void *memory_new(size_t size, size_t alignment)
{
    bool huge = size >= 2 * HUGE_PAGE;
    void *data = NULL;
    if (posix_memalign(&data, huge ? HUGE_PAGE : alignment, size) != 0)
        return NULL;
    if (huge)
        madvise(data, size & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
    return data;
}

float *floats_new(size_t count)
{
    return count > G_MAXINT / 2 ? NULL : memory_new(count * sizeof(float), LINE_FLOATS * sizeof(float));
}

gpc_view view_new(gpc_rect window)
{
    float *data = floats_new(view_stride(window) * rect_height(window));
    return data ? view_over(data, g_new(int, rect_height(window)), window, rect_height(window)) : (gpc_view){0};
}

void view_free(gpc_view *view)
{
    free(view->data);
    g_free((void *)view->rows);
    *view = (gpc_view){0};
}

GArray *views_new(int planes)
{
    GArray *views = g_array_sized_new(false, true, sizeof(gpc_view), planes);
    g_array_set_clear_func(views, (GDestroyNotify)view_free);
    return g_array_set_size(views, planes);
}
