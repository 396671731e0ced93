#include "gpuctl/picture.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

#include "gpuctl/command.h"
#include "wire/pfm.h"

picture *picture_new(int width, int height, int channels, failure *why)
{
    picture *self = g_try_malloc0(sizeof *self + (size_t)width * (size_t)height * (size_t)channels * sizeof(float));
    if (self)
        *self = (picture){width, height, channels};
    else
        fail(why, ERROR_OUT_OF_MEMORY, "there is no memory for a picture of %dx%d pixels", width, height);
    return self;
}

picture *picture_read_pfm(int fd, const char *name, int width, int height, failure *why)
{
    pfm_file file;
    if (pfm_open(&file, fd, name, why) < 0)
        return NULL;
    g_autoptr(picture) self = picture_new(MIN(width, file.width), MIN(height, file.height), file.channels, why);
    g_autofree float *row = g_new(float, (size_t)file.width *(size_t)file.channels);
    for (int y = self ? self->height - 1 : -1; y >= 0; y--) {
        if (pfm_read_rows(&file, y, 1, row, 0, why) < 0)
            return NULL;
        memcpy(picture_at(self, 0, y), row, (size_t)self->width * (size_t)self->channels * sizeof *row);
    }
    return g_steal_pointer(&self);
}

/* A temporary PFM file that goes with its scope. */
typedef struct {
    int fd;
    char *path;
} scratch;

static int scratch_open(scratch *self, failure *why)
{
    g_autoptr(GError) error = NULL;
    self->fd = g_file_open_tmp("gpuctl-XXXXXX.pfm", &self->path, &error);
    return self->fd < 0 ? fail(why, ERROR_FAILED, "%s", error->message) : 0;
}

static void scratch_remove(scratch *self)
{
    close_fd(&self->fd);
    if (self->path)
        g_unlink(self->path);
    g_free(self->path);
}

static int convert(const char *from, const char *to, failure *why)
{
    g_autofree char *helper = command_helper_path("gpucompute-apply");
    const char *argv[] = {helper, "apply", "--force", "--device", "cpu", "-o", to, "--", from, NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &complaint, &status,
                      &error))
        return fail(why, ERROR_FAILED, "formats other than PFM need a helper: %s", error->message);
    if (status == 0)
        return 0;
    g_strdelimit(g_strstrip(complaint), "\n", ' ');
    const char *message = g_str_has_prefix(complaint, "gpuctl: ") ? complaint + strlen("gpuctl: ") : complaint;
    return fail(why, ERROR_FAILED, "%s", *message ? message : "the helper that converts pictures crashed");
}

picture *picture_load(const char *path, int width, int height, failure *why)
{
    CLEANUP(close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        fail(why, ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (pfm_recognise(fd))
        return picture_read_pfm(fd, path, width, height, why);

    CLEANUP(scratch_remove) scratch converted = {-1, NULL};
    if (scratch_open(&converted, why) < 0 || convert(path, converted.path, why) < 0)
        return NULL;
    CLEANUP(close_fd) int replaced = open(converted.path, O_RDONLY | O_CLOEXEC);
    return picture_read_pfm(replaced, path, width, height, why);
}

int picture_save(picture *self, const char *path, failure *why)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(why, ERROR_FAILED, "%s exists: choose another name", path);
    CLEANUP(scratch_remove) scratch plain = {-1, NULL};
    pfm_file file;
    size_t stride = (size_t)self->width * (size_t)self->channels * sizeof(float);
    int result = scratch_open(&plain, why);
    if (result == 0)
        result = pfm_create(&file, plain.fd, plain.path, self->width, self->height, self->channels, why);
    if (result == 0)
        result = pfm_write_rows(&file, 0, self->height, self->values, stride, why);
    return result < 0 ? result : convert(plain.path, path, why);
}
