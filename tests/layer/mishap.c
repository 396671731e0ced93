/* A loader layer that goes below ours and makes a real driver misbehave, whatever the program's kernels look like.
 *
 * GPC_CRASH_IN=KERNEL      the next clFinish after its launch crashes
 * GPC_CRASH_MAKING=KERNEL  its creation crashes
 * GPC_CRASH_BUILDING=TEXT  the build of a source with this text crashes
 * GPC_HOLD_AT=KERNEL       each launch of it waits for a writer to open the FIFO "gate" in the working directory
 * GPC_MAX_IMAGE=N          the device claims that images may have no longer edge, which makes darktable tile
 * GPC_GROUP_SIZE=N         each kernel claims to take work-groups of this size
 * GPC_POSE_AS_GPU=1
 * GPC_RENAME=TEXT          the device's name begins with this, in place of as many bytes
 *
 * KERNEL is a shell pattern. */
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static cl_icd_dispatch driver, layer;
static _Thread_local bool is_doomed;

static void crash(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL); /* past darktable's handler, which starts a debugger */
    raise(SIGSEGV);
}

static bool matches(const char *variable, const char *name)
{
    const char *wanted = getenv(variable);
    return wanted && fnmatch(wanted, name, FNM_EXTMATCH) == 0;
}

static bool is_named_in(const char *variable, cl_kernel kernel)
{
    char name[256] = "";
    return driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL) == CL_SUCCESS &&
           matches(variable, name);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    if (matches("GPC_CRASH_MAKING", name))
        crash();
    return driver.clCreateKernel(program, name, status);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *group, cl_uint waits, const cl_event *awaited, cl_event *event)
{
    is_doomed |= is_named_in("GPC_CRASH_IN", kernel);
    int gate = is_named_in("GPC_HOLD_AT", kernel) ? open("gate", O_RDONLY | O_CLOEXEC) : -1;
    if (gate >= 0) {
        (void)!read(gate, &(char){0}, 1); /* until the writer closes */
        close(gate);
    }
    return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, group, waits, awaited, event);
}

static cl_int finish(cl_command_queue queue)
{
    if (is_doomed)
        crash();
    return driver.clFinish(queue);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    static char source[1 << 20];
    const char *text = getenv("GPC_CRASH_BUILDING");
    size_t size = 0;
    if (text && driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, &size) == CL_SUCCESS &&
        memmem(source, size, text, strlen(text)))
        crash();
    return driver.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int describe_device(cl_device_id device, cl_device_info key, size_t room, void *to, size_t *size)
{
    cl_int status = driver.clGetDeviceInfo(device, key, room, to, size);
    const char *edge = getenv("GPC_MAX_IMAGE");
    if (to && edge && (key == CL_DEVICE_IMAGE2D_MAX_WIDTH || key == CL_DEVICE_IMAGE2D_MAX_HEIGHT))
        *(size_t *)to = strtoul(edge, NULL, 10);
    if (to && getenv("GPC_POSE_AS_GPU") && key == CL_DEVICE_TYPE)
        *(cl_device_type *)to = CL_DEVICE_TYPE_GPU;
    const char *start = getenv("GPC_RENAME");
    if (to && start && key == CL_DEVICE_NAME)
        memcpy(to, start, strnlen(start, room));
    return status;
}

static cl_int describe_group(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key, size_t room,
                             void *to, size_t *size)
{
    cl_int status = driver.clGetKernelWorkGroupInfo(kernel, device, key, room, to, size);
    const char *items = getenv("GPC_GROUP_SIZE");
    if (to && items && key == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)to = strtoul(items, NULL, 10);
    return status;
}

#define EXPORT __attribute__((visibility("default")))

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size != sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = param_value_size;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                          const cl_icd_dispatch **layer_dispatch_ret)
{
    size_t size = num_entries * sizeof(void *) < sizeof driver ? num_entries * sizeof(void *) : sizeof driver;
    layer = *(cl_icd_dispatch *)memcpy(&driver, target_dispatch, size);
    layer.clEnqueueNDRangeKernel = launch;
    layer.clCreateKernel = create_kernel;
    layer.clFinish = finish;
    layer.clBuildProgram = build;
    layer.clGetDeviceInfo = describe_device;
    layer.clGetKernelWorkGroupInfo = describe_group;
    *num_entries_ret = size / sizeof(void *);
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
