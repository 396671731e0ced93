#pragma once

#include <gpucompute.h>

#include "harness.h"

/* The library, on a private broker of this build. */
static inline gpc_client *harness_client(void)
{
    static gpc_client *client;
    EXPECT(client || gpc_connect(&client) == 0);
    return client;
}
