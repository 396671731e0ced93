/* For filters that mix neighbours, so that the colour hidden under clear pixels does not bleed into visible ones. */
#pragma once

#include "gpucompute/module.h"

/* Call one before a linear filter of all channels and the other after it. They leave a picture without alpha alone. */
void gpc_weigh_by_alpha(gpc_plan *plan, gpc_picture *picture);
void gpc_unweigh_by_alpha(gpc_plan *plan, gpc_picture *picture);

/* For a module that leaves it to the caller, since an opaque picture would pay for nothing. 0 is `separate`. */
#define GPC_ALPHA_PARAMETER(P)                                   \
    P(CHOICE, alpha, "separate", .choices = "separate|weighted", \
      .help = "separate treats it as a fourth colour; weighted keeps hidden colours from bleeding")
