#include "apply/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

enum {
    FIRST_ROOM = 64 << 10,
};

static int too_large(const text_file *file, size_t max_bytes, failure *why)
{
    return fail(why, ERROR_LIMIT_EXCEEDED, "%s is too large: the limit is %zu MiB", file->path, max_bytes >> 20);
}

/* Stops once it has more than `max_bytes`, or a NUL, since a pipe or a device may never end. */
static int read_text(text_file *file, FILE *stream, size_t max_bytes, failure *why)
{
    for (size_t size = 0, room = FIRST_ROOM; size <= max_bytes; room = MIN(2 * room, max_bytes + 1)) {
        char *grown = g_try_realloc(file->text, room + 1);
        if (!grown)
            return fail(why, ERROR_OUT_OF_MEMORY, "cannot read %s: out of memory", file->path);
        file->text = grown;
        size += fread(grown + size, 1, room - size, stream);
        grown[size] = '\0';
        if (ferror(stream))
            return fail(why, ERROR_FAILED, "cannot read %s: %s", file->path, g_strerror(errno));
        if (strlen(grown) != size)
            return fail(why, ERROR_FAILED, "%s is not UTF-8 text: if an editor saved it as UTF-16, save it as UTF-8",
                        file->path);
        if (size < room)
            return 0;
    }
    return too_large(file, max_bytes, why);
}

int text_file_open(text_file *file, const char *path, size_t max_bytes, failure *why)
{
    *file = (text_file){.path = path};
    g_autoptr(FILE) stream = fopen(path, "re");
    struct stat status;
    if (!stream || fstat(fileno(stream), &status) < 0)
        return fail(why, ERROR_FAILED, "cannot read %s: %s", path, g_strerror(errno));
    int result =
        (size_t)status.st_size > max_bytes ? too_large(file, max_bytes, why) : read_text(file, stream, max_bytes, why);
    if (result < 0)
        return result;
    file->rest = file->text + (g_str_has_prefix(file->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    return 0;
}

void text_file_close(text_file *file)
{
    g_free(file->text);
}

char *text_file_next(text_file *file)
{
    while (*file->rest) {
        char *line = file->rest;
        char *end = line + strcspn(line, "\r\n");
        file->rest = end + (end[0] == '\r' && end[1] == '\n') + (*end != '\0');
        file->line++;
        *end = '\0';
        if (*g_strstrip(line) && *line != '#')
            return line;
    }
    return NULL;
}

int text_file_fail(const text_file *file, failure *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(why, ERROR_FAILED, "%s, line %d: %s", file->path, file->line, message);
}
