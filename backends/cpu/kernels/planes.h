/* Kernels that slide a window over each channel by itself. A task takes some channels of one image,
 * upcast into planes: [pixels, width] floats, where the width is whole vectors. */
#ifndef AMPKIT_CPU_KERNELS_PLANES_H
#define AMPKIT_CPU_KERNELS_PLANES_H

#include "cpu/kernels/window.h"

#define planes_run SIMD_NAME(planes_run)
#define plane_load SIMD_NAME(plane_load)
#define plane_store SIMD_NAME(plane_store)

enum { MAX_PLANES = 4 };

typedef struct plane_task {
    const void *launch;
    amp_window window;
    int64_t image;
    int64_t all_channels, first_channel, channels, width;
    float *planes[MAX_PLANES]; /* not set */
} plane_task;

typedef struct plane_job {
    const void *launch;
    amp_window window;
    int64_t batch, channels;
    int64_t pixels[MAX_PLANES]; /* in each plane */
    void (*body)(const plane_task *task);
} plane_job;

amp_status planes_run(const plane_job *job);

/* Move the task's channels of one image of `images`, which is [batch, pixels, all channels]. */
void plane_load(const plane_task *task, float *plane, amp_buffer images, int64_t image,
                int64_t pixels);
void plane_store(const plane_task *task, amp_buffer images, const float *plane, int64_t pixels);

static inline void plane_fill(const plane_task *task, float *plane, int64_t pixels, float value)
{
    for (int64_t i = 0, count = pixels * task->width; i < count; i += VF_LANES)
        vf_store(plane + i, vf_splat(value));
}

/* One output's window. */
typedef struct window_place {
    const plane_task *task;
    int64_t width, output; /* the second counts floats into a plane */
    tap_range rows, cols;
} window_place;

/* `input` and `tap` count floats into a plane too. */
typedef void (*tap_visitor)(const window_place *place, int64_t input, int64_t tap);

/* These two are always inlined, so that their visitors are. */
__attribute__((always_inline)) static inline void visit_taps(const window_place *place,
                                                             tap_visitor visit)
{
    const amp_window_axis rows = place->task->window.axes[0], cols = place->task->window.axes[1];
    for (int64_t row = place->rows.first; row < place->rows.end; row++) {
        int64_t start = (place->rows.start + row * rows.dilation) * cols.inputs + place->cols.start;
        for (int64_t col = place->cols.first; col < place->cols.end; col++)
            visit(place, (start + col * cols.dilation) * place->width,
                  (row * cols.taps + col) * place->width);
    }
}

__attribute__((always_inline)) static inline void
visit_outputs(const plane_task *shared, void (*visit)(const window_place *place))
{
    const plane_task task = *shared; /* a copy, which no store to a plane can alias */
    window_place place = {.task = &task, .width = task.width};
    for (int64_t row = 0; row < task.window.axes[0].outputs; row++) {
        place.rows = taps_inside(&task.window.axes[0], row);
        for (int64_t col = 0; col < task.window.axes[1].outputs; col++) {
            place.cols = taps_inside(&task.window.axes[1], col);
            visit(&place);
            place.output += place.width;
        }
    }
}

#endif
