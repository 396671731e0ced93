/* ICD files, found as ocl-icd and Khronos' loader find them. */
#pragma once

#include <glib.h>

/* The folder to watch for new files; NULL if OCL_ICD_VENDORS names a single file or library. */
const char *icd_folder(void);

/* Their paths, sorted, or the one library that OCL_ICD_VENDORS names; then the libraries in OCL_ICD_FILENAMES. */
GPtrArray *icd_list(void);

/* Whether there are drivers, and a device node for one of them to drive. */
gboolean icd_may_have_gpu(void);

/* A digest, for the caller to g_free(), of what is cheap to see and may change which devices there are. */
char *icd_circumstances(void);
