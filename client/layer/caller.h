/* Who makes an OpenCL call: which program or library, and which of its modules. */
#pragma once

#include <dlfcn.h>

#include "layer/layer.h"

/* What makes a host take its own CPU path. Any other way can give a black picture. */
typedef enum {
    REFUSE_NOTHING, /* it has a switch of its own, or is only observed */
    REFUSE_LAUNCH,  /* and the clFinish that follows */
    REFUSE_KERNEL,  /* at its creation */
} refusal;

/* A program or library that calls OpenCL. A function that it has no need of is NULL. */
typedef struct {
    const char *name;
    refusal refusal;
    /* Whether this code is the host's. It sets `*module` if the code tells the module. */
    bool (*owns)(const Dl_info *code, const char **module);
    bool outermost_counts; /* of the modules on the stack, and not the innermost */
    const char *(*module_of_kernel)(const char *kernel);
    /* Why nothing may be refused on this device, or NULL. */
    char *(*find_objection)(cl_device_id device);
    /* Whether the module's fallback has been tested. */
    bool (*is_tested)(const char *module);
    void (*before_build)(void);
    void (*before_launch)(void);
    /* The name of the file that has this source, for g_free(), or NULL. */
    char *(*name_file)(const char *source, const char *options);
    /* Whether the host copes with stand-ins for that file. */
    bool (*can_spare)(const char *file);
} host;

extern const host darktable_host, opencv_host, gegl_host;

typedef struct {
    const host *host;   /* never NULL; a program that we do not know has one without a name */
    const char *module; /* NULL outside any */
    cl_device_id device;
} caller;

/* `kernel` may be NULL. */
caller caller_find(cl_device_id device, const char *kernel);

/* Why the caller may be refused nothing, or NULL. gpuctl is told the first time. */
const char *caller_objection(const caller *who);
/* The same, or why this one module may not be refused. */
const char *caller_objection_to_module(const caller *who);

/* Whether a rule covers the caller's module and is safe to obey. If it is not safe, `*objection` says why. */
bool caller_is_to_be_refused(const caller *who, const char **objection);

/* For hosts that know no better. */
const char *module_named_as_kernel(const char *kernel);
/* For hosts: the name of the code's file, without its folder. */
const char *code_file(const Dl_info *code);
/* For hosts: a symbol of a loaded library, even of one that was loaded privately, or NULL. */
void *code_symbol(const char *library, const char *name);
