/* Convolution through oneDNN. Images are read and written where they lie; the filter is reordered
 * to, or its gradient from, the layout that oneDNN chooses. */
#include "cpu/onednn/common.h"

#include "cpu/memory.h"

enum { X, Y, FILTER, CHOSEN_FILTER, BIAS, OPERANDS };
enum { FORWARD, FILTER_GRAD, REORDER, STEPS };

/* All that one call creates. */
typedef struct call {
    const amp_conv2d_launch *launch;
    dnnl_dims_t strides, gaps, before, after;
    dnnl_memory_desc_t layouts[OPERANDS];
    dnnl_memory_t memories[OPERANDS];
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t plans[STEPS];
    dnnl_primitive_t primitives[STEPS];
    dnnl_stream_t stream;
} call;

#define BIAS_LAYOUT(self) ((self)->launch->bias.handle ? LAYOUT(self, BIAS) : NULL)
#define SHAPES(self, bias) LAYOUT(self, X), LAYOUT(self, CHOSEN_FILTER), bias, LAYOUT(self, Y)
#define WINDOW(self) (self)->strides, (self)->gaps, (self)->before, (self)->after

#if DNNL_VERSION_MAJOR < 3

static bool plan_forward(call *self)
{
    dnnl_convolution_desc_t conv;
    return ok(dnnl_dilated_convolution_forward_desc_init(
               &conv, dnnl_forward_training, dnnl_convolution_direct,
               SHAPES(self, BIAS_LAYOUT(self)), WINDOW(self))) &&
           ok(dnnl_primitive_desc_create(&self->plans[FORWARD], &conv, self->attributes, engine,
                                         NULL));
}

static bool plan_filter_grad(call *self)
{
    dnnl_convolution_desc_t conv;
    return ok(dnnl_dilated_convolution_backward_weights_desc_init(
               &conv, dnnl_convolution_direct, SHAPES(self, NULL), WINDOW(self))) &&
           ok(dnnl_primitive_desc_create(&self->plans[FILTER_GRAD], &conv, self->attributes, engine,
                                         self->plans[FORWARD]));
}

#else

static bool plan_forward(call *self)
{
    return ok(dnnl_convolution_forward_primitive_desc_create(
        &self->plans[FORWARD], engine, dnnl_forward_training, dnnl_convolution_direct,
        SHAPES(self, BIAS_LAYOUT(self)), WINDOW(self), self->attributes));
}

static bool plan_filter_grad(call *self)
{
    return ok(dnnl_convolution_backward_weights_primitive_desc_create(
        &self->plans[FILTER_GRAD], engine, dnnl_convolution_direct, SHAPES(self, NULL),
        WINDOW(self), self->plans[FORWARD], self->attributes));
}

#endif

/* False for a window that starts inside the image, or has outputs that read only padding. */
static bool describe_window(call *self)
{
    for (int d = 0; d < 2; d++) {
        const amp_window_axis *axis = &self->launch->window.axes[d];
        int64_t span = (axis->taps - 1) * axis->dilation + 1;
        int64_t reach = (axis->outputs - 1) * axis->stride + span;
        self->strides[d] = axis->stride;
        self->gaps[d] = axis->dilation - 1;
        self->before[d] = axis->padding;
        self->after[d] = max_int(0, reach - axis->padding - axis->inputs);
        if (axis->padding < 0 || max_int(self->before[d], self->after[d]) >= span)
            return false;
    }
    return true;
}

static bool add_operand(call *self, int operand, amp_buffer buffer, const dnnl_dims_t sizes,
                        int count, dnnl_format_tag_t order)
{
    dnnl_data_type_t type = buffer.dtype == AMP_FLOAT32 ? dnnl_f32 : dnnl_bf16;
    return ok(create_tagged_layout(&self->layouts[operand], count, sizes, type, order)) &&
           (order == dnnl_format_tag_any ||
            ok(dnnl_memory_create(&self->memories[operand], LAYOUT(self, operand), engine,
                                  cpu_address(buffer))));
}

static bool add_operands(call *self)
{
    const amp_conv2d_launch *conv = self->launch;
    const amp_window_axis *rows = &conv->window.axes[0], *cols = &conv->window.axes[1];
    int64_t groups = conv->groups, in = conv->in_channels, out = conv->out_channels;
    dnnl_dims_t x = {conv->batch, groups * in, rows->inputs, cols->inputs};
    dnnl_dims_t y = {conv->batch, groups * out, rows->outputs, cols->outputs};
    dnnl_dims_t bias = {groups * out}, grouped = {groups, out, in, rows->taps, cols->taps};
    dnnl_dims_t single = {out, in, rows->taps, cols->taps};
    const dnnl_dim_t *filter = groups > 1 ? grouped : single;
    int count = groups > 1 ? 5 : 4;
    return add_operand(self, X, conv->x, x, 4, dnnl_nhwc) &&
           add_operand(self, Y, conv->y, y, 4, dnnl_nhwc) &&
           add_operand(self, FILTER, conv->filter, filter, count,
                       groups > 1 ? dnnl_hwigo : dnnl_hwio) &&
           add_operand(self, CHOSEN_FILTER, conv->filter, filter, count, dnnl_format_tag_any) &&
           (!conv->bias.handle || add_operand(self, BIAS, conv->bias, bias, 1, dnnl_a));
}

static bool plan_reorder(call *self, int step)
{
    bool reads = step == FORWARD;
    const void *given = LAYOUT(self, FILTER);
    const void *chosen = dnnl_primitive_desc_query_md(
        self->plans[step], reads ? dnnl_query_weights_md : dnnl_query_diff_weights_md, 0);
    return ok(dnnl_memory_create(&self->memories[CHOSEN_FILTER], chosen, engine,
                                 DNNL_MEMORY_ALLOCATE)) &&
           ok(dnnl_reorder_primitive_desc_create(&self->plans[REORDER], reads ? given : chosen,
                                                 engine, reads ? chosen : given, engine, NULL));
}

static bool prepare(call *self, int step)
{
    return describe_window(self) && create_strict_attributes(&self->attributes) &&
           add_operands(self) && plan_forward(self) &&
           (step == FORWARD || plan_filter_grad(self)) && is_tuned(self->plans[step]) &&
           plan_reorder(self, step) &&
           ok(dnnl_primitive_create(&self->primitives[step], self->plans[step])) &&
           ok(dnnl_primitive_create(&self->primitives[REORDER], self->plans[REORDER])) &&
           ok(dnnl_stream_create(&self->stream, engine, dnnl_stream_default_flags));
}

static bool reorder(const call *self, int from, int to)
{
    dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, self->memories[from]},
                                   {DNNL_ARG_TO, self->memories[to]}};
    return ok(dnnl_primitive_execute(self->primitives[REORDER], self->stream, 2, arguments));
}

static bool run(const call *self, int step)
{
    bool forward = step == FORWARD;
    dnnl_exec_arg_t arguments[] = {
        {DNNL_ARG_SRC, self->memories[X]},
        {forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, self->memories[Y]},
        {forward ? DNNL_ARG_WEIGHTS : DNNL_ARG_DIFF_WEIGHTS, self->memories[CHOSEN_FILTER]},
        {DNNL_ARG_BIAS, self->memories[BIAS]}};
    int count = self->memories[BIAS] ? 4 : 3;
    return (!forward || reorder(self, FILTER, CHOSEN_FILTER)) &&
           ok(dnnl_primitive_execute(self->primitives[step], self->stream, count, arguments)) &&
           (forward || reorder(self, CHOSEN_FILTER, FILTER)) && ok(dnnl_stream_wait(self->stream));
}

static void destroy(call *self)
{
    dnnl_stream_destroy(self->stream);
    dnnl_primitive_attr_destroy(self->attributes);
    for (int step = 0; step < STEPS; step++) {
        dnnl_primitive_destroy(self->primitives[step]);
        dnnl_primitive_desc_destroy(self->plans[step]);
    }
    for (int operand = 0; operand < OPERANDS; operand++) {
        dnnl_memory_destroy(self->memories[operand]);
        destroy_layout(self->layouts[operand]);
    }
}

bool convolve(const amp_conv2d_launch *launch, bool filter_grad)
{
    call self = {.launch = launch};
    int step = filter_grad ? FILTER_GRAD : FORWARD;
    bool done = prepare(&self, step) && run(&self, step);
    destroy(&self);
    return done;
}
