#include "support/devices.h"

#include "support/check.h"

#include <ampkit/backend.h>

#include <pthread.h>
#include <stdatomic.h>

static amp_backend cpu;
static _Atomic int64_t downloads, declined;

static amp_status counted_download(amp_backend_device device, void *dst, amp_buffer src,
                                   size_t bytes)
{
    downloads++;
    return cpu.download(device, dst, src, bytes);
}

static amp_status counted_synchronize(amp_backend_device device)
{
    downloads++;
    return cpu.synchronize(device);
}

#define DEFINE_DECLINE(primitive)                                                                  \
    static amp_status decline_##primitive(amp_backend_device device,                               \
                                          const amp_##primitive##_launch *launch)                  \
    {                                                                                              \
        (void)device, (void)launch;                                                                \
        declined++;                                                                                \
        return AMP_ERR_UNSUPPORTED;                                                                \
    }

DEFINE_DECLINE(unscale)
DEFINE_DECLINE(cross_entropy)
DEFINE_DECLINE(softmax)
DEFINE_DECLINE(layer_norm)
DEFINE_DECLINE(attention)
DEFINE_DECLINE(conv2d)
DEFINE_DECLINE(pool2d)
DEFINE_DECLINE(channel)

static void attach(void)
{
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));

    amp_backend cuda = cpu;
    cuda.description = "host memory, for tests";
    cuda.device_count = 2;
    cuda.flags = AMP_BACKEND_FLOAT64;
    cuda.download = counted_download;
    cuda.synchronize = counted_synchronize;
    cuda.unscale = NULL;
    cuda.adamw = NULL;
    cuda.conv2d = cuda.conv2d_filter_grad = NULL;
    cuda.general_conv2d = cuda.general_conv2d_filter_grad = NULL;
    cuda.pool2d = cuda.pool2d_backward = NULL;
    cuda.channel_sums = cuda.channel_affine = NULL;
    cuda.cross_entropy = cuda.cross_entropy_backward = NULL;
    cuda.softmax = cuda.softmax_backward = NULL;
    cuda.layer_norm = cuda.layer_norm_backward = NULL;
    cuda.attention = cuda.attention_backward = NULL;
    cuda.general_attention = cuda.general_attention_backward = NULL;
    assert_ok(amp_backend_attach("cuda", &cuda));

    amp_backend xpu = cpu;
    xpu.description = cuda.description;
    xpu.flags = AMP_BACKEND_HOST_MEMORY;
    xpu.unscale = decline_unscale;
    xpu.conv2d = xpu.conv2d_filter_grad = decline_conv2d;
    xpu.general_conv2d = xpu.general_conv2d_filter_grad = decline_conv2d;
    xpu.pool2d = xpu.pool2d_backward = decline_pool2d;
    xpu.channel_sums = xpu.channel_affine = decline_channel;
    xpu.cross_entropy = xpu.cross_entropy_backward = decline_cross_entropy;
    xpu.softmax = xpu.softmax_backward = decline_softmax;
    xpu.layer_norm = xpu.layer_norm_backward = decline_layer_norm;
    xpu.attention = xpu.attention_backward = decline_attention;
    xpu.general_attention = xpu.general_attention_backward = decline_attention;
    assert_ok(amp_backend_attach("xpu", &xpu));
}

void attach_test_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
}

int64_t cuda_downloads(void)
{
    return downloads;
}

int64_t xpu_declined_launches(void)
{
    return declined;
}
