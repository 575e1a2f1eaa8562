/* Compiled kernels, kept between runs. A cache that is off, unwritable or damaged costs only time,
 * so nothing here records an error. */
#ifndef AMPKIT_GPU_HOST_DISK_CACHE_H
#define AMPKIT_GPU_HOST_DISK_CACHE_H

#include "gpu/driver.h"

/* What was kept for just this identity and text, or an empty binary. */
gpu_binary disk_cache_read(const char *name, const char *identity, const char *text);

void disk_cache_write(const char *name, const char *identity, const char *text, gpu_binary binary);

#endif
