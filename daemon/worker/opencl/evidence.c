#include "worker/opencl/evidence.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

#include "reproducer_source.h"
#include "wire/pfm.h"
#include "worker/cache.h"
#include "worker/opencl/program.h"
#include "worker/view.h"

static char *folder_of(const gpc_module *module)
{
    return g_build_filename(cache_directory(), "evidence", device.name, module->program->name, NULL);
}

/* Makes the folder. */
static char *path_of(const gpc_module *module, const char *name)
{
    g_autofree char *folder = folder_of(module);
    g_mkdir_with_parents(folder, 0700);
    return g_build_filename(folder, name, NULL);
}

static void save(const gpc_module *module, const char *name, const GString *content)
{
    g_autofree char *path = path_of(module, name);
    g_file_set_contents_full(path, content->str, (gssize)content->len,
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

void evidence_save_text(const gpc_module *module, const char *name, const char *text)
{
    g_autoptr(GString) content = g_string_new(text);
    save(module, name, content);
}

/* PFM has no alpha, so that goes below the colours, in grey. */
static int write_picture(int fd, const gpc_module *module, const image *picture)
{
    gpc_rect area = picture->rect;
    int width = rect_width(area), height = rect_height(area), channels = picture->channels;
    int rows = channels == 4 ? 2 * height : height, shown = channels == 1 ? 1 : 3;
    g_autofree float *spare = g_new(float, (size_t)width *channels), *row = g_new(float, (size_t)width *shown);
    pfm_file file;
    failure why;
    int r = pfm_create(&file, fd, "evidence", width, rows, shown, &why);
    for (int y = 0; r == 0 && y < rows; y++) {
        const float *pixels = image_floats(picture, module->plumbing, area.y0 + y % height, area.x0, area.x1, spare);
        for (int i = 0; i < width * shown; i++)
            row[i] = pixels[i / shown * channels + (y < height ? i % shown : 3)];
        r = pfm_write_rows(&file, y, 1, row, 0, &why);
    }
    return r;
}

void evidence_save_picture(const gpc_module *module, const char *name, const image *picture)
{
    g_autofree char *path = path_of(module, name), *draft = g_strconcat(path, ".XXXXXX", NULL);
    CLEANUP(close_fd) int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0 && (write_picture(fd, module, picture) < 0 || g_rename(draft, path) < 0))
        g_unlink(draft);
}

/* launch.bin is a series of records, each its size as a uint32 and then its bytes. reproducer/reproduce.c reads them.
 */
static void *add_record(GString *file, const void *data, size_t size)
{
    guint32 header = (guint32)size;
    g_string_append_len(file, (const char *)&header, sizeof header);
    char *record = g_string_set_size(file, file->len + size)->str + file->len - size;
    return data ? memcpy(record, data, size) : memset(record, 0, size);
}

static void add_text(GString *file, const char *text)
{
    add_record(file, text, strlen(text) + 1);
}

static int add_argument(GString *file, const launch *call, const launch_argument *argument, const gpc_view *expected)
{
    add_text(file, !argument->plane ? "value" : argument->output < 0 ? "input" : "output");
    if (!argument->plane) {
        add_record(file, &argument->value, argument->size);
        return 0;
    }
    gpc_rect window = argument->plane->window, area = call->area;
    size_t size =
        argument->plane == &call->pixels ? (size_t)call->pixel_stride * rect_height(window) : window_bytes(window);
    char *record = add_record(file, NULL, size);
    if (argument->output < 0) {
        int r = block_read(argument->plane->memory, record, size);
        return r < 0 ? r : device_finish();
    }
    for (int y = area.y0; y < area.y1; y++)
        memcpy(record + ((size_t)(y - window.y0) * rect_width(window) + area.x0 - window.x0) * sizeof(float),
               view_at(&expected[argument->output], area.x0, y), rect_width(area) * sizeof(float));
    return 0;
}

int evidence_save_launch(const launch *call, const gpc_view *expected)
{
    size_t global[2], group[2];
    launch_sizes(call, global, group);
    g_autoptr(GString) file = g_string_new(NULL);
    g_autofree char *name = launch_entry_name(call->module, call->kernel);
    add_text(file, name);
    add_text(file, device.build_options);
    add_record(file, (guint32[]){global[0], global[1], group[0], group[1]}, 4 * sizeof(guint32));
    add_record(file, &call->module->tolerance, sizeof call->module->tolerance);

    launch_argument arguments[MAX_LAUNCH_ARGUMENTS];
    int count = launch_arguments(call, arguments), r = 0;
    for (int i = 0; r == 0 && i < count; i++)
        r = add_argument(file, call, &arguments[i], expected);
    if (r == 0) {
        save(call->module, "launch.bin", file);
        evidence_save_text(call->module, "reproduce.c", REPRODUCER_SOURCE);
    }
    return r;
}

void evidence_remove(const gpc_module *module)
{
    g_autofree char *folder = folder_of(module);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}
