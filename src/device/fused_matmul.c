#include "device/fused_matmul.h"

#include "base/error.h"

static amp_status offer(device *self, amp_matmul_launch launch)
{
    amp_matmul_stats counts = {.size = sizeof counts};
    launch.stats = &counts;
    amp_status status = DEVICE_CALL_FUSED(self, fused_matmul, &launch);
    device_count_matmul(&counts);
    return status;
}

amp_status device_fused_matmul(device *self, const amp_matmul_launch *launch)
{
    if (launch->epilogue) {
        amp_status status = offer(self, *launch);
        if (status != AMP_ERR_UNSUPPORTED)
            return status;
    }
    amp_matmul_launch product = *launch;
    product.epilogue = NULL;
    TRY(product.a_scale.buffer.handle ? offer(self, product) : device_matmul(self, &product));
    return launch->epilogue ? DEVICE_CALL(self, pointwise, launch->epilogue) : AMP_OK;
}
