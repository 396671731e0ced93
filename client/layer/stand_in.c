#include "layer/stand_in.h"

#include <stdlib.h>
#include <string.h>

/* The file's quark follows, so a kernel's name tells all there is to know of it. */
#define PREFIX "gpucompute_stand_in_"

typedef struct {
    cl_program failed, stand_in;
    cl_device_id device;
    const char *file;
    char kernel[64];
} pairing;

static GMutex lock;
static GSList *pairings;

bool stand_in_make(cl_program failed, cl_device_id device, const char *file)
{
    pairing made = {.failed = failed, .device = device, .file = file};
    g_snprintf(made.kernel, sizeof made.kernel, PREFIX "%u", g_quark_from_string(file));
    g_autofree char *source = g_strdup_printf("kernel void %s(void) {}\n", made.kernel);
    cl_context context = NULL;
    driver.clGetProgramInfo(failed, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    made.stand_in = driver.clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &(cl_int){0});
    if (!made.stand_in)
        return false;
    if (driver.clBuildProgram(made.stand_in, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        driver.clReleaseProgram(made.stand_in);
        return false;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    pairings = g_slist_prepend(pairings, g_memdup2(&made, sizeof made));
    return true;
}

/* Under the lock. `program` is either of the two. */
static pairing *find(cl_program program)
{
    for (const GSList *link = pairings; link; link = link->next) {
        pairing *known = link->data;
        if (known->failed == program || known->stand_in == program)
            return known;
    }
    return NULL;
}

void stand_in_forget(cl_program failed)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_autofree pairing *known = find(failed);
    if (known) {
        pairings = g_slist_remove(pairings, known);
        driver.clReleaseProgram(known->stand_in);
    }
}

cl_program stand_in_for(cl_program program)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    const pairing *known = find(program);
    return known ? known->stand_in : program;
}

const char *stand_in_among(const char *const *files, cl_device_id device)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GSList *link = pairings; link; link = link->next) {
        const pairing *known = link->data;
        if (known->device == device && g_strv_contains(files, known->file))
            return known->file;
    }
    return NULL;
}

cl_kernel stand_in_create_kernel(cl_program stand_in, cl_int *status)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    const pairing *known = find(stand_in);
    return driver.clCreateKernel(stand_in, known ? known->kernel : NULL, status);
}

const char *stand_in_file(const char *kernel)
{
    return g_str_has_prefix(kernel, PREFIX) ? g_quark_to_string((GQuark)strtoul(kernel + strlen(PREFIX), NULL, 10))
                                            : NULL;
}
