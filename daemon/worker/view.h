/* Windows of planes in host memory. */
#pragma once

#include "worker/rect.h"

/* Floats from one row to the next, slack included. */
size_t view_stride(gpc_rect window);

static inline int64_t view_bytes(gpc_rect window)
{
    return (int64_t)(view_stride(window) * sizeof(float)) * rect_height(window);
}

/* The positions that a whole window's rows take in memory, with what lies between them. */
gpc_rect view_extent(gpc_rect window);

/* Lays a window over `slots` rows at `data`, which is aligned to 64 bytes. With fewer slots than the window has rows,
 * they form a ring. `rows` gets an entry for each row of the window. */
gpc_view view_over(float *data, int *rows, gpc_rect window, int slots);

/* A whole window in memory of its own. Its data is NULL if that cannot be had. */
gpc_view view_new(gpc_rect window);
void view_free(gpc_view *view);

/* NULL if there is not that much. Release it with free(). */
void *memory_new(size_t size, size_t alignment);

/* NULL if there is not that much, or if an int could not index it. Release it with free(). */
float *floats_new(size_t count);

static inline float *view_at(const gpc_view *view, int x, int y)
{
    return view->data + (view->rows[y - view->window.y0] + x);
}

/* An array of views, by plane, that owns those made by view_new(). */
GArray *views_new(int planes);
static inline gpc_view *views_at(const GArray *views, int plane)
{
    return &g_array_index(views, gpc_view, plane);
}
