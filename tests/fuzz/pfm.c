/* A PFM file. Its pixels must come through a copy bit for bit. */
#include "wire/pfm.h"

#include <sys/mman.h>

#include "base/cleanup.h"
#include "harness.h"

static size_t stride_of(const pfm_file *file)
{
    return (size_t)file->width * file->channels * sizeof(float);
}

static void *read_pixels(const pfm_file *file)
{
    void *pixels = g_malloc_n(file->height, stride_of(file));
    failure why;
    EXPECT(pfm_read_rows(file, 0, file->height, pixels, stride_of(file), &why) == 0);
    return pixels;
}

bool harness_try(char *text, size_t size)
{
    CLEANUP(close_fd) int fd = memfd_create("first", MFD_CLOEXEC), other = memfd_create("second", MFD_CLOEXEC);
    EXPECT(write(fd, text, size) == (ssize_t)size);
    pfm_file file, copy;
    failure why;
    if (pfm_open(&file, fd, "first.pfm", &why) < 0) {
        EXPECT(strstr(why.message, "first.pfm"));
        return false;
    }
    EXPECT(file.start + stride_of(&file) * file.height == size);
    g_autofree void *pixels = read_pixels(&file);

    EXPECT(pfm_create(&copy, other, "second.pfm", file.width, file.height, file.channels, &why) == 0);
    EXPECT(pfm_write_rows(&copy, 0, copy.height, pixels, stride_of(&copy), &why) == 0);
    EXPECT(pfm_open(&copy, other, "second.pfm", &why) == 0);
    g_autofree void *again = read_pixels(&copy);
    EXPECT(memcmp(pixels, again, stride_of(&file) * file.height) == 0);
    return true;
}
