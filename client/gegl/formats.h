/* What a module's numbers mean, in babl's terms. */
#pragma once

#include <babl/babl.h>

#include "base/json.h"

/* All are floats. */
typedef struct {
    const Babl *read;    /* the job's input */
    const Babl *written; /* the job's output */
    const Babl *stored;  /* the operation's output, which keeps the source's space and its alpha */
} formats;

/* `source` may be NULL. A mosaic has one channel in, and `result_channels` says whether it is still one. */
formats formats_choose(const json_object *module, const Babl *source, int result_channels);
