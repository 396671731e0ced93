#include "worker/opencl/program.h"

#include <string.h>

#include "base/text.h"
#include "worker/cache.h"
#include "worker/opencl/evidence.h"
#include "worker/opencl/launch.h"
#include "worker/opencl/status.h"

enum {
    GROUP_WIDTH = 64,
    GROUP_HEIGHT = 4,
    MAX_LOG_IN_MESSAGE = 16 * 1024
};

typedef struct {
    cl_program handle;
    size_t kernel_count;
    device_kernel kernels[]; /* in the module's order */
} program;

static void program_free(void *freed)
{
    program *self = freed;
    for (size_t i = 0; i < self->kernel_count; i++)
        if (self->kernels[i].handle)
            clReleaseKernel(self->kernels[i].handle);
    clReleaseProgram(self->handle);
    g_free(self);
}

static GHashTable *programs_by_module(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, program_free);
    return table;
}

char *program_source(const gpc_module *module)
{
    GString *source = g_string_new(NULL);
    g_string_printf(source, "#define GPC_RUN %d\n%s", device.run, module->program->source);
    for (const gpc_kernel *const *kernel = module->kernels; kernel < module->kernels_end; kernel++)
        if (launch_is_possible(module, *kernel))
            launch_write_entry_point(source, module, *kernel);
    return g_string_free(source, false);
}

static void choose_group(device_kernel *kernel)
{
    size_t total = 1, limits[8] = {1, 1};
    if (!device.vectorises_loops) /* a long run takes the place of a group */
        clGetKernelWorkGroupInfo(kernel->handle, device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof total, &total, NULL);
    clGetDeviceInfo(device.id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof limits, limits, NULL);
    kernel->group[0] = CLAMP(MIN(total, limits[0]), 1, GROUP_WIDTH);
    kernel->group[1] = CLAMP(MIN(total / kernel->group[0], limits[1]), 1, GROUP_HEIGHT);
}

/* Takes over `handle`. */
static cl_int adopt(const gpc_module *module, cl_program handle)
{
    size_t count = module->kernels_end - module->kernels;
    program *adopted = g_malloc0(sizeof *adopted + count * sizeof(device_kernel));
    adopted->handle = handle;
    for (; adopted->kernel_count < count; adopted->kernel_count++) {
        if (!launch_is_possible(module, module->kernels[adopted->kernel_count]))
            continue;
        device_kernel *kernel = &adopted->kernels[adopted->kernel_count];
        g_autofree char *name = launch_entry_name(module, module->kernels[adopted->kernel_count]);
        cl_int status;
        kernel->handle = clCreateKernel(handle, name, &status);
        if (status != CL_SUCCESS) {
            program_free(adopted);
            return status;
        }
        choose_group(kernel);
    }
    g_hash_table_insert(programs_by_module(), (void *)module, adopted);
    return CL_SUCCESS;
}

static bool load_binary(const gpc_module *module, const char *key)
{
    g_autoptr(GBytes) binary = cache_load(device.name, module->program->name, key);
    if (!binary)
        return false;
    size_t size;
    const unsigned char *data = g_bytes_get_data(binary, &size);
    cl_int status;
    cl_program handle = clCreateProgramWithBinary(device.context, 1, &device.id, &size, &data, NULL, &status);
    if (status != CL_SUCCESS)
        return false;
    if (clBuildProgram(handle, 1, &device.id, device.build_options, NULL, NULL) == CL_SUCCESS)
        return adopt(module, handle) == CL_SUCCESS;
    clReleaseProgram(handle);
    return false;
}

static void store_binary(const gpc_module *module, cl_program handle, const char *key)
{
    size_t size = 0;
    if (clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS || size == 0)
        return;
    unsigned char *data = g_malloc0(size);
    g_autoptr(GBytes) binary = g_bytes_new_take(data, size);
    if (clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof data, &data, NULL) == CL_SUCCESS)
        cache_store(device.name, module->program->name, key, binary);
}

static char *build_log(cl_program handle)
{
    size_t size = 0;
    clGetProgramBuildInfo(handle, device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(handle, device.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    text_make_printable(log, true);
    return log;
}

static int fail_build(task *work, cl_int status, const char *log)
{
    g_autofree char *start = g_strndup(log, MAX_LOG_IN_MESSAGE);
    text_make_printable(start, true);
    json_set_string(work->reply, "log", start);
    device_note_status(status);
    return device_fail(status == CL_OUT_OF_HOST_MEMORY ? REASON_OUT_OF_MEMORY : REASON_BUILD_FAILED,
                       "the build failed with %s", status_describe(status).text);
}

static int compile(task *work, const char *source, cl_program *handle)
{
    cl_int status;
    *handle = clCreateProgramWithSource(device.context, 1, &source, NULL, &status);
    if (status != CL_SUCCESS)
        return fail_build(work, status, "");
    status = clBuildProgram(*handle, 1, &device.id, device.build_options, NULL, NULL);
    if (status == CL_SUCCESS)
        return 0;
    g_autofree char *log = build_log(*handle);
    clReleaseProgram(*handle);
    return fail_build(work, status, log);
}

int program_load(task *work, const gpc_module *module, bool *cached)
{
    if (cached)
        *cached = true;
    if (g_hash_table_contains(programs_by_module(), module))
        return 0;

    device_announce("build", module);
    g_autofree char *source = program_source(module);
    g_autofree char *key =
        g_strjoin("\n", json_string(device.description, "fingerprint", ""), device.build_options, source, NULL);
    if (load_binary(module, key))
        return 0;

    if (cached)
        *cached = false;
    evidence_save_text(module, "program.cl", source); /* first, in case the compiler crashes */
    cl_program handle;
    int r = compile(work, source, &handle);
    cl_int status = r == 0 ? adopt(module, handle) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        r = fail_build(work, status, "");
    if (r < 0) {
        evidence_save_text(module, "build.log", json_string(work->reply, "log", ""));
        return r;
    }
    device_announce("build", module); /* some drivers do half their work only when asked for the binary */
    store_binary(module, handle, key);
    return 0;
}

static device_kernel *find_kernel(const gpc_module *module, const gpc_kernel *kernel)
{
    program *loaded = g_hash_table_lookup(programs_by_module(), module);
    size_t index = 0;
    while (module->kernels[index] != kernel)
        index++;
    return &loaded->kernels[index];
}

const device_kernel *program_kernel(const gpc_module *module, const gpc_kernel *kernel)
{
    return find_kernel(module, kernel);
}

bool program_note_launch(const gpc_module *module, const gpc_kernel *kernel)
{
    device_kernel *launched = find_kernel(module, kernel);
    bool is_first = !launched->has_run;
    launched->has_run = true;
    return is_first;
}

void program_discard(const gpc_module *module, bool from_cache)
{
    g_hash_table_remove(programs_by_module(), module);
    if (from_cache)
        cache_remove(device.name, module->program->name);
}

static int run_ping(cl_program handle)
{
    const cl_int question = 21;
    cl_int answer = question, status;
    cl_kernel kernel = clCreateKernel(handle, "gpucompute_ping", &status);
    if (status != CL_SUCCESS)
        return device_check("clCreateKernel", status);
    cl_mem memory = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof answer, &answer, &status);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, device_event());
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(device.queue, memory, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, device_event());
    int r = status == CL_SUCCESS ? device_finish() : device_check("a trivial kernel", status);
    if (memory)
        clReleaseMemObject(memory);
    clReleaseKernel(kernel);
    if (r == 0 && answer != 2 * question)
        return device_fail(REASON_WRONG_PIXELS, "a trivial kernel doubled %d to %d", question, answer);
    return r;
}

int program_ping(task *work)
{
    device_announce("build", NULL);
    cl_program handle;
    int r = compile(work, "__kernel void gpucompute_ping(__global int *number) { *number *= 2; }\n", &handle);
    if (r < 0)
        return r;
    device_announce("kernel", NULL);
    r = run_ping(handle);
    clReleaseProgram(handle);
    return r;
}
