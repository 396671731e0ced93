/* A tile's pixels on their way to and from a device with memory of its own. They travel in the client's format, through
 * pinned copies, and on queues of their own, so that one tile's kernels run while its neighbours are in transit. */
#pragma once

#include "worker/opencl/tile.h"

/* Copies what the tile needs of the input images, if it is to, and starts the uploads that there are. */
int ferry_send(tile *self);

/* Binds the image of an unpack or a pack, once it has arrived. */
int ferry_bind(tile *self, int number, launch *call);

/* Starts the download of the output. The device must have finished packing it. */
int ferry_recall(tile *self);

/* Copies the output to the client, if it is a copy. Widens `not_finite` by the rows that hold such a value. */
int ferry_deliver(tile *self, gpc_rect *not_finite);
