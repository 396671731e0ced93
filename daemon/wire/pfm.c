#include "wire/pfm.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_HEADER = 1024,
};

static size_t row_size(const pfm_file *file)
{
    return (size_t)file->width * (size_t)file->channels * sizeof(float);
}

static off_t row_offset(const pfm_file *file, int row)
{
    return file->start + (off_t)(file->height - 1 - row) * (off_t)row_size(file);
}

bool pfm_recognise(int fd)
{
    char magic[3];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic && magic[0] == 'P' && g_ascii_toupper(magic[1]) == 'F' &&
           g_ascii_isspace(magic[2]);
}

/* The next number of the header, past any comments. NAN unless white space ends it. */
static double next_number(char **cursor)
{
    char *start = *cursor + strspn(*cursor, " \t\r\n");
    while (*start == '#') {
        start += strcspn(start, "\n");
        start += strspn(start, " \t\r\n");
    }
    double number = g_ascii_strtod(start, cursor);
    return *cursor > start && g_ascii_isspace(**cursor) ? number : NAN;
}

static bool is_count(double number)
{
    return number >= 1 && number == floor(number);
}

int pfm_open(pfm_file *file, int fd, const char *name, failure *why)
{
    char header[MAX_HEADER + 1] = "";
    struct stat status;
    if (fstat(fd, &status) < 0 || pread(fd, header, MAX_HEADER, 0) < 0)
        return fail(why, ERROR_FAILED, "cannot read %s: %s", name, g_strerror(errno));
    if (!pfm_recognise(fd))
        return fail(why, ERROR_FAILED, "%s is not a PFM file: it does not start with PF or Pf", name);

    char *cursor = header + 2;
    double width = next_number(&cursor);
    double height = next_number(&cursor);
    double scale = next_number(&cursor);
    if (!is_count(width) || !is_count(height) || !isfinite(scale) || scale == 0)
        return fail(why, ERROR_FAILED, "%s has a damaged or cut-off PFM header: expected width, height and scale",
                    name);
    if (width > PFM_MAX_EDGE || height > PFM_MAX_EDGE)
        return fail(why, ERROR_LIMIT_EXCEEDED, "%s is too large: %.15gx%.15g pixels, and the limit is %d a side", name,
                    width, height, PFM_MAX_EDGE);

    *file = (pfm_file){
        .fd = fd,
        .name = name,
        .width = (int)width,
        .height = (int)height,
        .channels = header[1] == 'F' ? 3 : 1,
        .swapped = (scale < 0) != (G_BYTE_ORDER == G_LITTLE_ENDIAN),
        .start = cursor + 1 - header,
    };
    int64_t needed = (int64_t)row_size(file) * file->height;
    /* One character ends the header, but some writers finish the line with CR LF or a trailing blank. */
    size_t blanks = strspn(cursor, " \t\r");
    if (cursor[blanks] == '\n' && status.st_size - file->start > needed)
        file->start += (off_t)blanks;

    int64_t present = status.st_size - file->start;
    if (present != needed)
        return fail(why, ERROR_FAILED, "%s is %s: %dx%d pixels need %" PRId64 " bytes, and it has %" PRId64, name,
                    present < needed ? "cut off" : "longer than its header says", file->width, file->height, needed,
                    present);
    return 0;
}

static int read_all(const pfm_file *file, char *bytes, size_t size, off_t offset, failure *why)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->fd, bytes + done, size - done, offset + (off_t)done);
        if (count <= 0)
            return fail(why, ERROR_FAILED, "cannot read %s: %s", file->name,
                        count < 0 ? g_strerror(errno) : "it was cut off while being read");
        done += (size_t)count;
    }
    return 0;
}

int pfm_read_rows(const pfm_file *file, int first, int count, void *pixels, size_t stride, failure *why)
{
    size_t size = row_size(file);
    for (int row = count - 1; row >= 0; row--) { /* in the file's order, so that read-ahead works */
        uint32_t *words = (uint32_t *)((char *)pixels + (size_t)row * stride);
        int result = read_all(file, (char *)words, size, row_offset(file, first + row), why);
        if (result < 0)
            return result;
        for (size_t i = 0; file->swapped && i < size / sizeof *words; i++)
            words[i] = __builtin_bswap32(words[i]);
    }
    return 0;
}

static int write_all(const pfm_file *file, const char *bytes, size_t size, off_t offset, failure *why)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->fd, bytes + done, size - done, offset + (off_t)done);
        if (count < 0)
            return fail(why, ERROR_FAILED, "cannot write %s: %s", file->name, g_strerror(errno));
        done += (size_t)count;
    }
    return 0;
}

int pfm_create(pfm_file *file, int fd, const char *name, int width, int height, int channels, failure *why)
{
    char header[64];
    int length = snprintf(header, sizeof header, "%s\n%d %d\n%s\n", channels == 1 ? "Pf" : "PF", width, height,
                          G_BYTE_ORDER == G_LITTLE_ENDIAN ? "-1.0" : "1.0");
    *file = (pfm_file){.fd = fd, .name = name, .width = width, .height = height, .channels = channels, .start = length};
    return write_all(file, header, (size_t)length, 0, why);
}

int pfm_write_rows(const pfm_file *file, int first, int count, const void *pixels, size_t stride, failure *why)
{
    int result = 0;
    for (int row = count - 1; row >= 0 && result == 0; row--)
        result = write_all(file, (const char *)pixels + (size_t)row * stride, row_size(file),
                           row_offset(file, first + row), why);
    return result;
}
