/* Building programs. A worker builds each right after creating it, so only the latest is kept in mind. */
#include <string.h>

#include "fault.h"

static struct {
    const char *module;
    const char *log; /* of a build that was made to fail */
} latest;

/* Source and binaries alike hold the name MODULE_extend, though a string table may run other names into it. The
 * trivial kernel counts as the module "ping". */
static const char *module_named_in(const char *bytes, size_t size)
{
    const char *shortest = NULL;
    for (const char *end = bytes; (end = memmem(end, bytes + size - end, "_extend", strlen("_extend"))); end++) {
        const char *start = end;
        while (start > bytes && (g_ascii_islower(start[-1]) || g_ascii_isdigit(start[-1]) || start[-1] == '_'))
            start--;
        g_autofree char *name = g_strndup(start, end - start);
        if (*name && (!shortest || strlen(name) < strlen(shortest)))
            shortest = g_intern_string(name);
    }
    return shortest ? shortest : "ping";
}

static fault find_mangling(void)
{
    return fault_find((occasion){.at = "source", .module = latest.module});
}

static cl_program create_from_source(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *status_out)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (cl_uint i = 0; i < count; i++)
        g_string_append_len(source, strings[i], lengths && lengths[i] ? (gssize)lengths[i] : -1);
    latest.module = module_named_in(source->str, source->len);
    fault_log("source", latest.module);
    fault mangling = find_mangling();
    if (fault_does(mangling, "mangle"))
        g_string_replace(source, fault_text(mangling, "find"), fault_text(mangling, "replace"), 0);
    return driver.clCreateProgramWithSource(context, 1, (const char **)&source->str, NULL, status_out);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status_out)
{
    latest.module = module_named_in((const char *)binaries[0], sizes[0]);
    fault_log("binary", latest.module);
    if (!fault_does(find_mangling(), "mangle"))
        return driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status_out);
    *status_out = CL_INVALID_BINARY; /* so that the source comes by */
    return NULL;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    fault due = fault_find((occasion){.at = "build", .module = latest.module});
    latest.log = fault_text(due, "log");
    cl_int status = fault_strike(due);
    return status ? status : driver.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int describe_build(cl_program program, cl_device_id device, cl_program_build_info key, size_t room, void *to,
                             size_t *size_out)
{
    return key == CL_PROGRAM_BUILD_LOG && latest.log
               ? answer(latest.log, strlen(latest.log) + 1, room, to, size_out)
               : driver.clGetProgramBuildInfo(program, device, key, room, to, size_out);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status_out)
{
    cl_kernel kernel = driver.clCreateKernel(program, name, status_out);
    g_autofree char *prefix = g_strconcat(latest.module, "_", NULL);
    if (kernel)
        note_kernel(kernel, latest.module, g_str_has_prefix(name, prefix) ? name + strlen(prefix) : name);
    return kernel;
}

void intercept_programs(void)
{
    layer.clCreateProgramWithSource = create_from_source;
    layer.clCreateProgramWithBinary = create_from_binary;
    layer.clBuildProgram = build;
    layer.clGetProgramBuildInfo = describe_build;
    layer.clCreateKernel = create_kernel;
}
