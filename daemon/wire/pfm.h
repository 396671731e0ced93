/* Portable float maps, read and written as they are. Rows count from the top, though the file stores them bottom up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

enum {
    PFM_MAX_EDGE = 1 << 20,
};

/* The fd and the name, which is for messages, stay the caller's. Threads may read or write different rows at once. */
typedef struct {
    int fd;
    const char *name;
    int width, height;
    int channels; /* 1 or 3 */
    bool swapped; /* the file's byte order is not this machine's */
    off_t start;  /* of the pixels */
} pfm_file;

/* Whether the file starts like a PFM, whatever its name. */
bool pfm_recognise(int fd);

/* Reads the header, and checks that the file holds exactly the pixels that it announces. */
int pfm_open(pfm_file *file, int fd, const char *name, failure *why);
/* `pixels` gets `count` rows of `file->channels` floats a pixel, `stride` bytes apart. */
int pfm_read_rows(const pfm_file *file, int first, int count, void *pixels, size_t stride, failure *why);

/* Writes the header to an empty, seekable file. The rows may then be written in any order. */
int pfm_create(pfm_file *file, int fd, const char *name, int width, int height, int channels, failure *why);
int pfm_write_rows(const pfm_file *file, int first, int count, const void *pixels, size_t stride, failure *why);
