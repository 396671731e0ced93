/* A tile's pixels on a device that shares main memory. Nothing is transferred: the host unpacks straight into the
 * planes that the kernels read, and packs from those that they wrote. */
#pragma once

#include "worker/opencl/tile.h"

/* The pass's planes must have been placed. */
int handover_unpack(tile *self, int index);

/* Waits for the device. Widens `not_finite` by the rows of the planes that hold such a value. */
int handover_pack(tile *self, gpc_rect *not_finite);
