#include "worker/opencl/device.h"

#include "worker/opencl/status.h"

opencl_device device;

static struct {
    GMutex mutex;
    GCond changed;
    unsigned issued, served;
} turns;

typedef struct {
    cl_event event;
    bool is_check;
} command;

/* These belong to the task whose turn it is. */
static task *user;
static const gpc_module *announced;
static GArray *commands;
static gint64 first_queued_at;
static device_times times;
static cl_int last_status;

/* A GPU gets a work-item for each pixel, and so does any driver that we know nothing about. */
static void choose_shape(void)
{
    enum {
        WIDE_VECTOR = 8,
        VECTORISED_RUN = 512,
        LLVMPIPE_RUN = 8, /* a work-item costs it as much as ten loads, and it ends loops at 65,535 turns in all */
    };
    cl_uint preferred = 1;
    clGetDeviceInfo(device.id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, sizeof preferred, &preferred, NULL);
    bool is_llvmpipe = g_str_has_prefix(json_string(device.description, "name", ""), "llvmpipe");
    device.vectorises_loops = device.is_processor && !is_llvmpipe && preferred >= WIDE_VECTOR;
    device.run = device.vectorises_loops ? VECTORISED_RUN : device.is_processor && is_llvmpipe ? LLVMPIPE_RUN : 1;
}

int device_open(const icd_device *found, failure *why)
{
    json_object *description = json_object_get(found->description);
    device = (opencl_device){
        .id = found->device,
        .description = description,
        .name = json_string(description, "id", ""),
        .build_options = json_string(description, "build_options", ""),
        .is_processor = g_str_equal(json_string(description, "kind", ""), "cpu"),
        .shares_memory = json_flag(description, "unified_memory"),
        .has_version_1_2 = g_strcmp0(json_string(description, "opencl_version", ""), "OpenCL 1.2") >= 0,
        .memory = json_integer(description, "memory", 0),
        .max_allocation = json_integer(description, "max_allocation", 0),
    };
    choose_shape();
    commands = g_array_new(false, true, sizeof(command));

    cl_int status;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)found->platform, 0};
    device.context = clCreateContext(properties, 1, &device.id, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        device.queue = clCreateCommandQueue(device.context, device.id, CL_QUEUE_PROFILING_ENABLE, &status);
    if (status == CL_SUCCESS && !device.shares_memory)
        device.uploads = clCreateCommandQueue(device.context, device.id, 0, &status);
    if (status == CL_SUCCESS && !device.shares_memory)
        device.downloads = clCreateCommandQueue(device.context, device.id, 0, &status);
    bool short_of_memory = status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES;
    if (status != CL_SUCCESS)
        return fail(why, short_of_memory ? ERROR_OUT_OF_MEMORY : ERROR_FAILED, "%s does not open: %s", device.name,
                    status_describe(status).text);
    return 0;
}

task *device_take_turn(task *work)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&turns.mutex);
    for (unsigned ticket = turns.issued++; ticket != turns.served;)
        g_cond_wait(&turns.changed, &turns.mutex);
    times = (device_times){0};
    return user = work;
}

void device_end_turn(G_GNUC_UNUSED task **work)
{
    device_announce("idle", NULL);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&turns.mutex);
    turns.served++;
    g_cond_broadcast(&turns.changed);
}

bool device_is_wanted(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&turns.mutex);
    return turns.issued - turns.served > 1;
}

void device_announce(const char *phase, const gpc_module *module)
{
    announced = module;
    json_object *message = channel_message("activity");
    json_set_string(message, "phase", phase);
    json_set_integer(message, "task", user->id);
    json_set_string(message, "module", module ? module->program->name : NULL);
    worker_send(message);
}

const gpc_module *device_announced(void)
{
    return announced;
}

cl_event *device_event(void)
{
    if (commands->len == 0)
        first_queued_at = g_get_monotonic_time();
    command next = {.is_check = device.is_checking};
    g_array_append_val(commands, next);
    return &g_array_index(commands, command, commands->len - 1).event;
}

int device_flush(cl_command_queue queue)
{
    return device_check("clFlush", clFlush(queue));
}

/* Of a command that is over. Releases the event. */
static cl_int take_outcome(cl_event *event)
{
    cl_int outcome = CL_COMPLETE;
    cl_int status = clGetEventInfo(*event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome, NULL);
    clReleaseEvent(g_steal_pointer(event));
    return status == CL_SUCCESS ? MIN(outcome, CL_COMPLETE) : status;
}

static cl_int wait_for(cl_event *transfer)
{
    if (!*transfer)
        return CL_SUCCESS;
    cl_int status = clWaitForEvents(1, transfer), outcome = take_outcome(transfer);
    return outcome != CL_SUCCESS ? outcome : status;
}

int device_await(cl_event *transfer)
{
    return device_check("a transfer", wait_for(transfer));
}

void device_abandon(cl_event *transfer)
{
    wait_for(transfer);
}

static cl_ulong nanoseconds(cl_event event, cl_profiling_info moment)
{
    cl_ulong time = 0;
    clGetEventProfilingInfo(event, moment, sizeof time, &time, NULL);
    return time;
}

/* A command's time counts from the end of the one before, so that what the driver does in between is not lost. */
static void add_time(const command *done, cl_ulong *reached, device_times *sum)
{
    cl_ulong submitted = nanoseconds(done->event, CL_PROFILING_COMMAND_SUBMIT), start = MAX(*reached, submitted);
    cl_ulong end = nanoseconds(done->event, CL_PROFILING_COMMAND_END);
    *reached = MAX(start, end);
    *(done->is_check ? &sum->check_ms : &sum->work_ms) += (double)(*reached - start) / 1e6;
}

cl_int device_drain(void)
{
    gint64 before = g_get_monotonic_time();
    cl_int first_error = clFinish(device.queue);
    double waited_ms = (double)(g_get_monotonic_time() - before) / 1000;
    device_times profiled = {0};
    cl_ulong reached = 0;
    for (command *each = (command *)commands->data; each < (command *)commands->data + commands->len; each++) {
        if (!each->event)
            continue;
        add_time(each, &reached, &profiled);
        cl_int outcome = take_outcome(&each->event);
        first_error = first_error == CL_SUCCESS ? outcome : first_error;
    }
    g_array_set_size(commands, 0);
    if (profiled.work_ms + profiled.check_ms > (double)(g_get_monotonic_time() - first_queued_at) / 1000)
        profiled = (device_times){0}; /* some drivers keep no times, or wrong ones */
    if (!device.is_checking) {        /* a check that waits has counted the time itself */
        times.work_ms += MAX(profiled.work_ms, waited_ms - profiled.check_ms);
        times.check_ms += profiled.check_ms;
    }
    return first_error;
}

int device_finish(void)
{
    return commands->len > 0 ? device_check("a command", device_drain()) : 0;
}

device_times device_take_times(void)
{
    device_times taken = times;
    times = (device_times){0};
    return taken;
}

/* CL_OUT_OF_RESOURCES may mean that a kernel has faulted and taken the context with it. Smaller tiles would then fail
 * in their first module, and move the blame there. */
static bool context_lives(void)
{
    cl_int word = 0, status;
    cl_mem memory = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof word, &word, &status);
    if (status != CL_SUCCESS)
        return false;
    status = clEnqueueReadBuffer(device.queue, memory, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL);
    clReleaseMemObject(memory);
    return status == CL_SUCCESS;
}

int device_check(const char *call, cl_int status)
{
    if (status == CL_SUCCESS)
        return 0;
    device_note_status(status);
    bool short_of_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                           status == CL_INVALID_BUFFER_SIZE || (status == CL_OUT_OF_RESOURCES && context_lives());
    return device_fail(short_of_memory ? REASON_OUT_OF_MEMORY : REASON_CRASHED, "%s failed with %s", call,
                       status_describe(status).text);
}

int device_fail(reason fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    device_drain(); /* queued transfers name host memory that the caller is about to give back */
    user->reason = fault;
    json_set_string(user->reply, "module", announced ? announced->program->name : NULL);
    return fail(&user->why, fault == REASON_OUT_OF_MEMORY ? ERROR_OUT_OF_MEMORY : ERROR_FAILED, "%s", message);
}

void device_note_status(cl_int status)
{
    last_status = status;
}

bool device_last_status_was_fatal(void)
{
    return last_status != CL_BUILD_PROGRAM_FAILURE && last_status != CL_COMPILER_NOT_AVAILABLE &&
           last_status != CL_INVALID_BUILD_OPTIONS && last_status != CL_MEM_OBJECT_ALLOCATION_FAILURE &&
           last_status != CL_OUT_OF_HOST_MEMORY && last_status != CL_INVALID_BUFFER_SIZE;
}

void device_forgive(void)
{
    user->reason = REASON_NONE;
    json_object_object_del(user->reply, "module");
}
