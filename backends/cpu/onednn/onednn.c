#include "cpu/onednn/onednn.h"

#include "base/error.h"
#include "base/loader.h"
#include "base/parallel.h"
#include "base/thread.h"
#include "cpu/isa.h"
#include "cpu/memory.h"
#include "cpu/onednn/module.h"
#include "cpu/primitives.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Multiply-adds that repay planning a call, and generating code for its shape. */
#define MIN_WORK 0x1p24

typedef struct onednn_settings {
    bool enabled, always, has_amx;
} onednn_settings;

static onednn_settings settings;
static const onednn_module *module;

static void read_settings(void)
{
    const char *request = getenv("AMPKIT_ONEDNN");
    settings.always = request && strcmp(request, "always") == 0;
    /* oneDNN's own cap holds for the whole process, so it is not ampkit's to set. */
    settings.enabled = !isa_is_capped();
    settings.has_amx = isa_has_amx();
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
           (dtype == AMP_BFLOAT16 && mode == AMP_MATMUL_FAST && isa_has_bf16());
}

/* With the same instructions oneDNN's matmul is no faster than ampkit's, but it knows more. */
static bool is_faster(amp_dtype dtype, double work, bool is_conv)
{
    bool has_advantage =
        dtype == AMP_BFLOAT16 ? is_conv || settings.has_amx : isa_current() == ISA_SCALAR;
    return work >= MIN_WORK && has_advantage;
}

/* Whether so many multiply-adds should go to the module, which is then loaded. */
static bool is_wanted(amp_dtype dtype, amp_matmul_mode mode, double work, bool is_conv)
{
    static pthread_once_t settings_read = PTHREAD_ONCE_INIT, module_loaded = PTHREAD_ONCE_INIT;
    pthread_once(&settings_read, read_settings);
    if (!settings.enabled || !may_compute(dtype, mode) ||
        !(settings.always || is_faster(dtype, work, is_conv)))
        return false;
    pthread_once(&module_loaded, load_module);
    return module != NULL;
}

typedef struct matmul_call {
    matmul_problem problem;
    bool done;
} matmul_call;

static void call_multiply(void *context)
{
    matmul_call *call = context;
    call->done = module->multiply(&call->problem);
}

/* oneDNN cannot round an operand as it reads it, so it gets a copy. */
static amp_status round_operand(const matmul_problem *p, amp_matrix *operand, pool_block **copy)
{
    amp_dtype dtype = operand_dtype(p, operand);
    if (dtype == operand->dtype)
        return AMP_OK;
    if (!matrix_is_dense(operand, p->batch))
        return AMP_ERR_UNSUPPORTED;
    int64_t count = p->batch * operand->rows * operand->cols;
    if (!(*copy = cpu_scratch_acquire(count * float_bytes(dtype))))
        return error_last();
    TRY(amp_raw_cast((*copy)->handle, dtype, operand->data, operand->dtype, count));
    operand->data = (*copy)->handle;
    operand->dtype = dtype;
    return AMP_OK;
}

/* In place. oneDNN takes only dense results. */
static amp_status round_result(const matmul_problem *p)
{
    const int64_t count = p->batch * p->out.rows * p->out.cols, stride = 1;
    const amp_strided result = {{p->out.data, 0, AMP_FLOAT32}, &stride};
    const amp_instruction rounding = {.opcode = p->precision == AMP_FLOAT16 ? AMP_OP_TO_FLOAT16
                                                                            : AMP_OP_TO_BFLOAT16};
    const amp_pointwise_launch launch = {.size = sizeof launch,
                                         .shape = &count,
                                         .ndim = 1,
                                         .compute = AMP_FLOAT32,
                                         .inputs = &result,
                                         .instructions = &rounding,
                                         .outputs = &result,
                                         .results = &(int32_t){1},
                                         .input_count = 1,
                                         .instruction_count = 1,
                                         .output_count = 1};
    return ISA_PICK(cpu_kernels)->pointwise((amp_backend_device){0}, &launch);
}

static amp_status run_matmul(const matmul_problem *problem)
{
    matmul_call call = {*problem, false};
    pool_block *a_copy = NULL, *b_copy = NULL;
    amp_status status = round_operand(problem, &call.problem.a, &a_copy);
    if (status == AMP_OK)
        status = round_operand(problem, &call.problem.b, &b_copy);
    if (status == AMP_OK)
        parallel_call_library(call_multiply, &call);
    cpu_scratch_release(a_copy);
    cpu_scratch_release(b_copy);
    TRY(status);
    if (!call.done)
        return AMP_ERR_UNSUPPORTED;
    return problem->precision == problem->out.dtype ? AMP_OK : round_result(problem);
}

static bool accepts_matmul(const matmul_problem *p)
{
    amp_dtype dtype = operand_dtype(p, &p->a);
    return dtype == operand_dtype(p, &p->b) && p->a.cols > 0 &&
           is_wanted(dtype, p->mode, problem_work(p), false);
}

const matmul_engine onednn_engine = {
    .name = "onednn", .kind = ENGINE_LIBRARY, .accepts = accepts_matmul, .run = run_matmul};

typedef struct conv_call {
    const amp_conv2d_launch *launch;
    bool filter_grad, done;
} conv_call;

static void call_convolve(void *context)
{
    conv_call *call = context;
    call->done = module->convolve(call->launch, call->filter_grad);
}

static uint64_t conv_work(const amp_conv2d_launch *launch)
{
    const amp_window_axis *rows = &launch->window.axes[0], *cols = &launch->window.axes[1];
    uint64_t results =
        launch->batch * rows->outputs * cols->outputs * launch->groups * launch->out_channels;
    return results * (uint64_t)(rows->taps * cols->taps * launch->in_channels);
}

/* Images in another order must be transposed, and that takes the advantage that a matmul needs. */
bool onednn_wants_conv2d(const amp_conv2d_launch *launch, bool has_channels_last)
{
    return is_wanted(launch->x.dtype, launch->mode, (double)conv_work(launch), has_channels_last);
}

bool onednn_conv2d(const amp_conv2d_launch *launch, bool filter_grad)
{
    conv_call call = {launch, filter_grad, false};
    if (onednn_wants_conv2d(launch, true))
        parallel_call_library(call_convolve, &call);
    launch->stats->library += call.done ? conv_work(launch) : 0;
    return call.done;
}
