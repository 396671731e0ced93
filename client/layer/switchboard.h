/* What `gpuctl run` and the layer share. Rules go to the layer through memory, and so does the driver call that each
 * thread is in; notes come back through a pipe. The layer opens both through /proc, so they also reach a program whose
 * launcher closes inherited files. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SWITCHBOARD_MAGIC UINT64_C(0x6770632d72756e01)

enum {
    SWITCHBOARD_NAME = 72,
    SWITCHBOARD_DEVICE_NAME = 256,
    SWITCHBOARD_DEVICES = 63,
    SWITCHBOARD_UNLISTED_DEVICE = SWITCHBOARD_DEVICES, /* the bit of every device that the broker does not see */
    SWITCHBOARD_SWITCHES = 4096,
    SWITCHBOARD_THREADS = 128,
    SWITCHBOARD_LOG = 16 * 1024,
};

/* Where something happened. */
typedef struct {
    char program[SWITCHBOARD_NAME]; /* "darktable", also for darktable-cli; "OpenCV" for any process that uses it */
    char process[SWITCHBOARD_NAME];
    char module[SWITCHBOARD_NAME]; /* by the program's name for it; empty outside any */
    char device[SWITCHBOARD_DEVICE_NAME];
} scene;

/* Written by its thread alone, and read once the process is gone. */
typedef struct {
    atomic_int pid;              /* 0 while the post is free */
    char call[SWITCHBOARD_NAME]; /* empty outside the driver */
    int64_t since;               /* when the call began, in monotonic microseconds */
    bool building;               /* the module is then the name of a build */
    bool outstanding;            /* kernels were launched, and have not been waited for */
    bool is_refusable;           /* a rule would keep the module off the device */
    scene where;
} post;

/* gpuctl alone writes all but the posts. A name is complete before it is counted, and never changes. */
typedef struct {
    uint64_t magic;
    atomic_bool ready;    /* the rules have been entered */
    atomic_bool attached; /* a layer has been loaded */
    atomic_uint device_count, switch_count;
    char devices[SWITCHBOARD_DEVICES][SWITCHBOARD_DEVICE_NAME];
    struct {
        char name[SWITCHBOARD_NAME]; /* of a rule's module, or of a kernel file that is not to be built */
        _Atomic uint64_t off;        /* a bit for each device */
    } switches[SWITCHBOARD_SWITCHES];
    post posts[SWITCHBOARD_THREADS];
} switchboard;

typedef enum {
    NOTE_MODULE,       /* it exists; `text` is its title, and `status` is 1 if it has OpenCL code */
    NOTE_RAN,          /* `status` is the driver's; `text` says why a rule was not obeyed, if so */
    NOTE_REFUSED,      /* by a rule; `text` says more, if there is more to say */
    NOTE_UNBUILT,      /* refused because the kernel file in `text` did not build */
    NOTE_OBSERVING,    /* `text` says why nothing is refused */
    NOTE_BUILT,        /* from here on, the module is the name of a build */
    NOTE_BUILD_FAILED, /* `text` has the options, and `status` is 1 if the program was spared the failure */
    NOTE_BUILD_LOG,    /* the next part of that build's log */
} note_kind;

/* It is written at once and whole, so notes of several threads and processes do not mix. */
typedef struct {
    note_kind kind;
    int32_t pid, status;
    int64_t time; /* microseconds since 1970 */
    scene where;
    char text[528];
} note;
_Static_assert(sizeof(note) <= PIPE_BUF, "a pipe may split a longer write");

/* The name that rules have for a program's module: ours, where we have the same module under another name. */
const char *switchboard_rule_name(const char *module);
/* The other way round. */
const char *switchboard_module_name(const char *program, const char *rule);
