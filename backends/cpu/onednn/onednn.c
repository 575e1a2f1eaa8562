#include "cpu/onednn/onednn.h"

#include "base/loader.h"
#include "base/parallel.h"
#include "base/thread.h"
#include "cpu/isa.h"
#include "cpu/onednn/module.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Multiply-adds that repay planning a call, and generating code for its shape. */
#define MIN_WORK 0x1p24

typedef struct onednn_settings {
    bool enabled, always;
    bool has_bf16; /* instructions; every CPU with AMX has them too */
} onednn_settings;

static onednn_settings settings;
static const onednn_module *module;

static void read_settings(void)
{
    const char *request = getenv("AMPKIT_ONEDNN");
    settings.always = request && strcmp(request, "always") == 0;
    /* oneDNN's own cap holds for the whole process, so it is not ampkit's to set. */
    settings.enabled = !isa_is_capped();
#if defined(__x86_64__)
    settings.has_bf16 = isa_current() >= ISA_AVX512 && __builtin_cpu_supports("avx512bf16");
#endif
}

static void load_module(void)
{
    loader_reason unused;
    fork_hold_off();
    const onednn_module *found = loader_open_module("onednn", "amp_onednn_module", &unused);
    if (found && found->version == ONEDNN_MODULE_VERSION && found->start())
        module = found;
    fork_allow();
}

static bool may_compute(amp_dtype dtype, amp_matmul_mode mode)
{
    /* The bf16 instructions flush subnormals, which the exact mode must not. */
    return dtype == AMP_FLOAT32 ||
           (dtype == AMP_BFLOAT16 && mode == AMP_MATMUL_FAST && settings.has_bf16);
}

/* In fp32, oneDNN is no faster than ampkit's vector kernels, but knows more CPUs. */
static bool is_faster(amp_dtype dtype, double work)
{
    return work >= MIN_WORK && (dtype == AMP_BFLOAT16 || isa_current() == ISA_SCALAR);
}

/* Whether so many multiply-adds should go to the module, which is then loaded. */
static bool is_wanted(amp_dtype dtype, amp_matmul_mode mode, double work)
{
    static pthread_once_t settings_read = PTHREAD_ONCE_INIT, module_loaded = PTHREAD_ONCE_INIT;
    pthread_once(&settings_read, read_settings);
    if (!settings.enabled || !may_compute(dtype, mode) ||
        !(settings.always || is_faster(dtype, work)))
        return false;
    pthread_once(&module_loaded, load_module);
    return module != NULL;
}

typedef struct matmul_call {
    const matmul_product *product;
    int64_t batch;
    bool done;
} matmul_call;

static void call_multiply(void *context)
{
    matmul_call *call = context;
    call->done = module->multiply(call->product, call->batch);
}

bool onednn_matmul(const matmul_product *product, int64_t batch, amp_matmul_mode mode)
{
    const amp_matrix *a = &product->a;
    double work = (double)product->out.rows * (double)product->out.cols * (double)a->cols;
    matmul_call call = {product, batch, false};
    if (a->dtype == product->b.dtype && a->cols > 0 && is_wanted(a->dtype, mode, work))
        parallel_call_library(call_multiply, &call);
    return call.done;
}

typedef struct conv_call {
    const amp_conv2d_launch *launch;
    bool filter_grad, done;
} conv_call;

static void call_convolve(void *context)
{
    conv_call *call = context;
    call->done = module->convolve(call->launch, call->filter_grad);
}

bool onednn_conv2d(const amp_conv2d_launch *launch, bool filter_grad)
{
    const amp_window_axis *rows = &launch->window.axes[0], *cols = &launch->window.axes[1];
    uint64_t results =
        launch->batch * rows->outputs * cols->outputs * launch->groups * launch->out_channels;
    uint64_t work = results * (uint64_t)(rows->taps * cols->taps * launch->in_channels);
    conv_call call = {launch, filter_grad, false};
    if (is_wanted(launch->x.dtype, launch->mode, (double)work))
        parallel_call_library(call_convolve, &call);
    launch->stats->library += call.done ? work : 0;
    return call.done;
}
