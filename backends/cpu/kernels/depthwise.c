#include "cpu/kernels/depthwise.h"

#include "base/error.h"
#include "cpu/kernels/planes.h"

#include <string.h>

enum { X, Y, FILTER, BIAS }; /* the planes */

static inline void add_product(const window_place *place, float *sum, const float *a,
                               const float *b)
{
    for (int64_t i = 0; i < place->width; i += VF_LANES)
        vf_store(sum + i, vf_mul_add(vf_load(a + i), vf_load(b + i), vf_load(sum + i)));
}

static inline void add_to_output(const window_place *place, int64_t input, int64_t tap)
{
    float *const *planes = place->task->planes;
    add_product(place, planes[Y] + place->output, planes[X] + input, planes[FILTER] + tap);
}

static inline void add_to_filter(const window_place *place, int64_t input, int64_t tap)
{
    float *const *planes = place->task->planes;
    add_product(place, planes[FILTER] + tap, planes[X] + input, planes[Y] + place->output);
}

static inline void forward(const window_place *place)
{
    float *const *planes = place->task->planes;
    memcpy(planes[Y] + place->output, planes[BIAS], (size_t)place->width * sizeof(float));
    visit_taps(place, add_to_output);
}

static inline void filter_grad(const window_place *place)
{
    visit_taps(place, add_to_filter);
}

static void forward_task(const plane_task *task)
{
    const amp_conv2d_launch *launch = task->launch;
    plane_load(task, task->planes[X], launch->x, task->image, input_pixels(&task->window));
    plane_load(task, task->planes[FILTER], launch->filter, 0, tap_count(&task->window));
    if (launch->bias.handle)
        plane_load(task, task->planes[BIAS], launch->bias, 0, 1);
    else
        plane_fill(task, task->planes[BIAS], 1, 0);
    visit_outputs(task, forward);
    plane_store(task, launch->y, task->planes[Y], output_pixels(&task->window));
}

static void filter_grad_task(const plane_task *task)
{
    const amp_conv2d_launch *launch = task->launch;
    plane_load(task, task->planes[X], launch->x, task->image, input_pixels(&task->window));
    plane_load(task, task->planes[Y], launch->y, task->image, output_pixels(&task->window));
    plane_fill(task, task->planes[FILTER], tap_count(&task->window), 0);
    visit_outputs(task, filter_grad);
    plane_store(task, launch->filter, task->planes[FILTER], tap_count(&task->window));
}

static amp_status run(const amp_conv2d_launch *launch, void (*body)(const plane_task *))
{
    const amp_window *window = &launch->window;
    launch->stats->exact +=
        (uint64_t)(launch->batch * launch->groups * output_pixels(window)) * tap_count(window);
    return planes_run(
        &(plane_job){launch,
                     *window,
                     launch->batch,
                     launch->groups,
                     {input_pixels(window), output_pixels(window), tap_count(window), 1},
                     body});
}

amp_status depthwise_forward(const amp_conv2d_launch *launch)
{
    return run(launch, forward_task);
}

/* Each image gives a gradient of its own, and those are summed. */
amp_status depthwise_filter_grad(const amp_conv2d_launch *launch)
{
    int64_t floats = tap_count(&launch->window) * launch->groups;
    pool_block *partials = cpu_scratch_acquire(launch->batch * floats * (int64_t)sizeof(float));
    if (!partials)
        return error_last();
    amp_conv2d_launch by_image = *launch;
    by_image.filter = (amp_buffer){partials->handle, 0, AMP_FLOAT32};
    amp_status status = run(&by_image, filter_grad_task);
    amp_reduce_launch sum = {sizeof sum,     AMP_REDUCE_SUM, 1, launch->batch, floats, 1,
                             launch->filter, by_image.filter};
    if (status == AMP_OK)
        status = cpu_reduce((amp_backend_device){0}, &sum);
    cpu_scratch_release(partials);
    return status;
}
