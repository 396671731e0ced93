/* The calls, besides launches, builds and clFinish, in which a driver does a module's work or waits for it. */
#include "layer/sentry.h"

#define EVENT_PARAMETERS cl_uint waits, const cl_event *awaited, cl_event *event
#define EVENTS waits, awaited, event

static cl_int flush(cl_command_queue queue)
{
    return GUARDED(false, clFlush, queue);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return GUARDED(true, clWaitForEvents, count, events);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *to,
                          EVENT_PARAMETERS)
{
    return GUARDED(blocks, clEnqueueReadBuffer, queue, buffer, blocks, offset, size, to, EVENTS);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           const void *from, EVENT_PARAMETERS)
{
    return GUARDED(false, clEnqueueWriteBuffer, queue, buffer, blocks, offset, size, from, EVENTS);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                         const size_t *region, size_t pitch, size_t slice_pitch, void *to, EVENT_PARAMETERS)
{
    return GUARDED(blocks, clEnqueueReadImage, queue, image, blocks, origin, region, pitch, slice_pitch, to, EVENTS);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                          const size_t *region, size_t pitch, size_t slice_pitch, const void *from, EVENT_PARAMETERS)
{
    return GUARDED(false, clEnqueueWriteImage, queue, image, blocks, origin, region, pitch, slice_pitch, from, EVENTS);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                        size_t size, EVENT_PARAMETERS, cl_int *status)
{
    return GUARDED(blocks, clEnqueueMapBuffer, queue, buffer, blocks, flags, offset, size, EVENTS, status);
}

void intercept_transfers(void)
{
    layer.clFlush = flush;
    layer.clWaitForEvents = wait_for_events;
    layer.clEnqueueReadBuffer = read_buffer;
    layer.clEnqueueWriteBuffer = write_buffer;
    layer.clEnqueueReadImage = read_image;
    layer.clEnqueueWriteImage = write_image;
    layer.clEnqueueMapBuffer = map_buffer;
}
