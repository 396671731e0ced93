/* The worker's one OpenCL device. Tasks take turns at it, and every call below but `device_open` needs the turn. */
#pragma once

#include "gpucompute/module.h"
#include "worker/opencl/icd.h"
#include "worker/task.h"

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue uploads, downloads; /* of images; NULL where memory is shared */
    json_object *description;
    const char *name, *build_options; /* `name` is the id that users see */
    bool is_processor, shares_memory, has_version_1_2;
    bool is_checking;      /* the commands that are queued now serve the checks, not the job */
    bool vectorises_loops; /* within a work-item, and not across work-items, as PoCL does on a processor */
    int run;               /* pixels of a row that one work-item computes */
    size_t memory, max_allocation;
} opencl_device;

extern opencl_device device;

/* Such a driver may be imitating a GPU, or interpreting. */
static inline bool device_may_be_slow(void)
{
    return device.is_processor && !device.vectorises_loops;
}

int device_open(const icd_device *found, failure *why);

/* Turns are granted in the order of asking. */
task *device_take_turn(task *work);
void device_end_turn(task **work);
#define DEVICE_TURN(work)                  \
    G_GNUC_UNUSED CLEANUP(device_end_turn) \
    task *turn = device_take_turn(work)

/* Whether another task waits for its turn. */
bool device_is_wanted(void);

/* Tells the broker what comes next, so that it knows whom to blame for a crash or a silence. `module` may be NULL. */
void device_announce(const char *phase, const gpc_module *module);

const gpc_module *device_announced(void);

/* Where the next enqueued command leaves its event, for `device_finish` to look at. */
cl_event *device_event(void);

/* Has the driver start on what is queued. */
int device_flush(cl_command_queue queue);

/* These wait for a command of `uploads` or `downloads`, and leave NULL, which they also take. */
int device_await(cl_event *transfer);
void device_abandon(cl_event *transfer);

/* Waits for all commands of `queue`. clFinish() alone may succeed after one of them failed. */
int device_finish(void);

/* Waits for all commands, and gives the first error without failing the task. */
cl_int device_drain(void);

typedef struct {
    double work_ms, check_ms;
} device_times;

/* What the commands that have finished since the last call took. */
device_times device_take_times(void);

/* 0 for CL_SUCCESS. Otherwise fails the task: with -ENOMEM if less memory might help, else -EIO. */
int device_check(const char *call, cl_int status);

/* Drains the queue and fails the task for a fault of the device's, blaming the module last announced. */
int device_fail(reason fault, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the latest failed call points to a dead device, and not to its compiler or a lack of memory. */
bool device_last_status_was_fatal(void);
void device_note_status(cl_int status);

/* Forgets a failure that has been dealt with. */
void device_forgive(void);
