/* Max and average pooling. */
#include "cpu/kernels/planes.h"

#include <math.h>

/* The planes. Backward keeps y's gradient where forward has y, and one pixel's maxima. */
enum { X, Y, GRAD_X, LARGEST };

static float *at(const window_place *place, int32_t plane, int64_t offset)
{
    return place->task->planes[plane] + offset;
}

/* ---- Maxima ---- */

static inline void raise_to(const window_place *place, float *largest, int64_t input)
{
    const float *x = at(place, X, input);
    for (int64_t i = 0; i < place->width; i += VF_LANES)
        vf_store(largest + i, vf_maximum(vf_load(largest + i), vf_load(x + i)));
}

static inline void raise_output(const window_place *place, int64_t input, int64_t tap)
{
    (void)tap;
    raise_to(place, at(place, Y, place->output), input);
}

static inline void raise_largest(const window_place *place, int64_t input, int64_t tap)
{
    (void)tap;
    raise_to(place, at(place, LARGEST, 0), input);
}

/* The first tap that holds the largest value takes the gradient, and leaves none. */
static inline void offer_gradient(const window_place *place, int64_t input, int64_t tap)
{
    (void)tap;
    const float *x = at(place, X, input), *largest = at(place, LARGEST, 0);
    float *grad_x = at(place, GRAD_X, input), *grad_y = at(place, Y, place->output);
    for (int64_t i = 0; i < place->width; i += VF_LANES) {
        vf value = vf_load(x + i), left = vf_load(grad_y + i), zero = vf_splat(0);
        vmask wins = vmask_or(vf_equal(value, vf_load(largest + i)), vf_is_nan(value));
        vf_store(grad_x + i, vf_add(vf_load(grad_x + i), vf_select(wins, left, zero)));
        vf_store(grad_y + i, vf_select(wins, zero, left));
    }
}

static inline void max_forward(const window_place *place)
{
    plane_fill(place->task, at(place, Y, place->output), 1, -INFINITY);
    visit_taps(place, raise_output);
}

static inline void max_backward(const window_place *place)
{
    plane_fill(place->task, at(place, LARGEST, 0), 1, -INFINITY);
    visit_taps(place, raise_largest);
    visit_taps(place, offer_gradient);
}

/* ---- Averages ---- */

static inline void add_pixel(const window_place *place, float *sum, const float *term)
{
    for (int64_t i = 0; i < place->width; i += VF_LANES)
        vf_store(sum + i, vf_add(vf_load(sum + i), vf_load(term + i)));
}

static inline void add_to_output(const window_place *place, int64_t input, int64_t tap)
{
    (void)tap;
    add_pixel(place, at(place, Y, place->output), at(place, X, input));
}

static inline void add_to_input(const window_place *place, int64_t input, int64_t tap)
{
    (void)tap;
    add_pixel(place, at(place, GRAD_X, input), at(place, Y, place->output));
}

static int64_t counted(const amp_pool2d_launch *launch, int32_t d, tap_range taps)
{
    const amp_window_axis *axis = &launch->window.axes[d];
    return launch->counts_padding ? taps_before(axis, axis->inputs + axis->padding - taps.start)
                                  : taps.end - taps.first;
}

static inline void divide_output(const window_place *place)
{
    const amp_pool2d_launch *launch = place->task->launch;
    int64_t count = counted(launch, 0, place->rows) * counted(launch, 1, place->cols);
    vf divisor = vf_splat((float)(launch->divisor ? launch->divisor : count));
    float *y = at(place, Y, place->output);
    for (int64_t i = 0; i < place->width; i += VF_LANES)
        vf_store(y + i, vf_div(vf_load(y + i), divisor));
}

static inline void average_forward(const window_place *place)
{
    plane_fill(place->task, at(place, Y, place->output), 1, 0);
    visit_taps(place, add_to_output);
    divide_output(place);
}

static inline void average_backward(const window_place *place)
{
    divide_output(place);
    visit_taps(place, add_to_input);
}

/* ---- Tasks ---- */

static void forward_task(const plane_task *task)
{
    const amp_pool2d_launch *launch = task->launch;
    plane_load(task, task->planes[X], launch->x, task->image, input_pixels(&task->window));
    if (launch->average)
        visit_outputs(task, average_forward);
    else
        visit_outputs(task, max_forward);
    plane_store(task, launch->y, task->planes[Y], output_pixels(&task->window));
}

static void backward_task(const plane_task *task)
{
    const amp_pool2d_launch *launch = task->launch;
    int64_t inputs = input_pixels(&task->window);
    plane_load(task, task->planes[Y], launch->grad_y, task->image, output_pixels(&task->window));
    plane_fill(task, task->planes[GRAD_X], inputs, 0);
    if (launch->average) {
        visit_outputs(task, average_backward);
    } else {
        plane_load(task, task->planes[X], launch->x, task->image, inputs);
        visit_outputs(task, max_backward);
    }
    plane_store(task, launch->grad_x, task->planes[GRAD_X], inputs);
}

static plane_job job_for(const amp_pool2d_launch *launch, void (*body)(const plane_task *))
{
    const amp_window *window = &launch->window;
    return (plane_job){
        launch,
        *window,
        launch->batch,
        launch->channels,
        {[X] = launch->x.handle ? input_pixels(window) : 0, [Y] = output_pixels(window)},
        body};
}

amp_status cpu_pool2d(amp_backend_device device, const amp_pool2d_launch *launch)
{
    (void)device;
    plane_job job = job_for(launch, forward_task);
    return launch->y.dtype == AMP_FLOAT64 ? AMP_ERR_UNSUPPORTED : planes_run(&job);
}

amp_status cpu_pool2d_backward(amp_backend_device device, const amp_pool2d_launch *launch)
{
    (void)device;
    plane_job job = job_for(launch, backward_task);
    job.pixels[GRAD_X] = input_pixels(&launch->window);
    job.pixels[LARGEST] = 1;
    return launch->grad_x.dtype == AMP_FLOAT64 ? AMP_ERR_UNSUPPORTED : planes_run(&job);
}
