/* Indices are checked on the device, with no wait. The host's next wait reports what was found. */
#ifndef AMPKIT_GPU_HOST_INDICES_H
#define AMPKIT_GPU_HOST_INDICES_H

#include "gpu/host/launch.h"

amp_status gpu_check_indices(gpu_device *device, amp_buffer indices, index_args args);

/* Waits, if any were checked since the last call. AMP_ERR_INDEX, once, for one out of range. */
amp_status gpu_report_bad_index(gpu_device *device);

#endif
