/* To add a command: define `const command NAME_command` in a file of this folder, and add it to COMMANDS. */
#pragma once

#include "formats/handles.h"
#include "formats/options.h"
#include "formats/terminal.h"

/* In the order of --help. */
#define COMMANDS(X) \
    X(status)       \
    X(devices)      \
    X(modules)      \
    X(disable)      \
    X(enable)       \
    X(run)          \
    X(why)          \
    X(log)          \
    X(jobs)         \
    X(monitor)      \
    X(doctor)       \
    X(report)       \
    X(verify)       \
    X(cache)        \
    X(apply)        \
    X(compare)      \
    X(bench)

typedef struct {
    gpc_client *client;
    bool connected; /* false only for a command with `works_alone`; gpc_error() then says why */
    char **operands;
    char *device; /* of --device, or NULL */
    gboolean json;
} invocation;

typedef struct {
    usage usage;
    const GOptionEntry *options;  /* besides --json, --device and --help; NULL for none */
    const char *device_help;      /* NULL if it takes no --device */
    bool works_alone;             /* it runs even if no broker answers */
    bool is_wrapper;              /* of another program: it gets no client, and takes no --json */
    int (*run)(invocation *call); /* returns the exit status */
    const char *helper;           /* instead of all but the name and summary: a program that gets gpuctl's arguments */
} command;

#define DEVICE_FILTER_HELP "Only this device: its id, or a unique part of its id or name"

#define X(name) extern const command name##_command;
COMMANDS(X)
#undef X

/* Calls a function of the library whose last argument takes a tree. It gives the tree, for json_object_put(), or
 * complains and gives NULL. */
#define ASK(function, client, ...)                                            \
    ({                                                                        \
        gpc_info *answer_ = NULL;                                             \
        int result_ = function(client, __VA_ARGS__ __VA_OPT__(, ) & answer_); \
        command_take_answer(client, result_, answer_);                        \
    })
json_object *command_take_answer(gpc_client *client, int result, gpc_info *answer);

/* Prints `tree` as JSON or with `print`, as the user asked, and returns the exit status. It fails for a NULL tree. */
int command_show(const invocation *call, json_object *tree, void (*print)(json_object *tree));

/* The path of a program in LIBDIR/gpucompute, for g_free(). */
char *command_helper_path(const char *name);
