/* Matmuls with float8 operands or an epilogue. */
#ifndef AMPKIT_DEVICE_FUSED_MATMUL_H
#define AMPKIT_DEVICE_FUSED_MATMUL_H

#include "device/device.h"

/* As device_matmul(), for a launch that may use fused_matmul's fields. An epilogue that the back
 * end declines is launched on its own. Scales that it declines need memory to compose, so they
 * give AMP_ERR_UNSUPPORTED, with no error recorded and nothing written. */
amp_status device_fused_matmul(device *self, const amp_matmul_launch *launch);

#endif
