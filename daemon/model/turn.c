#include "model/turn.h"

#include <glib.h>

enum {
    LEAST_PIXELS = 1 << 16,
    SIZE_RATIO = 4,
    ALLOWANCE_US = 1000000,
    LEAST_STAND_US = 100000, /* shorter stands would only stir the caches */
    EARNED_PER_US = 2,       /* so it runs at least a third of the time */
};

bool turn_concerns(double pixels)
{
    return pixels >= LEAST_PIXELS;
}

bool turn_goes_before(double pixels, double other_pixels)
{
    return pixels * SIZE_RATIO <= other_pixels;
}

int64_t turn_stand_still(patience *self, int64_t now, bool asked)
{
    int64_t passed = now - self->updated;
    self->updated = now;
    self->spent = CLAMP(self->spent + (self->stands ? passed : -EARNED_PER_US * passed), 0, ALLOWANCE_US);
    int64_t left = ALLOWANCE_US - self->spent;
    self->stands = asked && (self->stands ? left > 0 : left >= LEAST_STAND_US);
    return self->stands ? left : 0;
}
