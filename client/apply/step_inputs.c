#include "apply/step_inputs.h"

#include <string.h>

#include "formats/handles.h"

enum {
    BLANK_EDGE = 256,
};

int step_visit_inputs(const step *self, step_input_visitor visit, void *data)
{
    const gpc_info *inputs = gpc_info_get(self->module, "inputs");
    int result = 0;
    for (size_t i = 0; i < gpc_info_length(inputs) && result == 0; i++) {
        const char *name = gpc_info_text(gpc_info_at(inputs, i), "name");
        const char *path = g_hash_table_lookup(self->files, name);
        if (path)
            result = visit(name, gpc_info_text(gpc_info_at(inputs, i), "kind"), path, data);
    }
    return result;
}

int step_reference(const char *path)
{
    guint64 number;
    return *path == '@' && g_ascii_string_to_unsigned(path + 1, 10, 0, INT_MAX, &number, NULL) ? (int)number : -1;
}

typedef struct {
    gpc_client *client;
    gpc_job *job;
} rehearsal;

static int attach_blank(const char *name, const char *kind, const char *path G_GNUC_UNUSED, void *data)
{
    const rehearsal *self = data;
    g_autoptr(gpc_image) blank = NULL;
    int result = strcmp(kind, "cube") == 0
                     ? gpc_image_new(self->client, 2, 4, GPC_RGB_F32, &blank)
                     : gpc_image_new(self->client, BLANK_EDGE, BLANK_EDGE,
                                     strcmp(kind, "field") == 0 ? GPC_XY_F32 : GPC_GRAY_F32, &blank);
    return result < 0 ? result : gpc_job_set_input(self->job, 1, name, blank);
}

int step_check(gpc_client *client, const step *self, failure *why)
{
    static const gpc_canvas blank = {BLANK_EDGE, BLANK_EDGE, 1, 1}; /* every module takes one channel */
    g_autoptr(gpc_job) job = NULL;
    gpc_canvas result;
    if (gpc_job_new(client, &job) < 0 || gpc_job_add(job, self->name, self->parameters) < 0 ||
        step_visit_inputs(self, attach_blank, &(rehearsal){client, job}) < 0 ||
        gpc_job_measure(job, &blank, &result) < 0)
        return fail(why, ERROR_BAD_PARAMETER, "%s", gpc_error(client));
    return 0;
}
