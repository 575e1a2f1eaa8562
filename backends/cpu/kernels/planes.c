#include "cpu/kernels/planes.h"

#include "base/error.h"
#include "cpu/kernels/convert.h"

/* A task's planes should stay in the second-level cache, but it reads whole cache lines. */
enum { TASK_FLOATS = 1 << 17, LEAST_CHANNELS = 32 };

typedef struct plane_schedule {
    const plane_job *job;
    int64_t channels_per_task, tasks_per_image, floats_per_worker;
    float *scratch;
} plane_schedule;

static void run_task(void *context, int64_t index, int32_t worker)
{
    const plane_schedule *schedule = context;
    const plane_job *job = schedule->job;
    plane_task task = {.launch = job->launch,
                       .window = job->window,
                       .image = index / schedule->tasks_per_image,
                       .all_channels = job->channels};
    task.first_channel = index % schedule->tasks_per_image * schedule->channels_per_task;
    task.channels = min_int(schedule->channels_per_task, job->channels - task.first_channel);
    task.width = round_up(task.channels, VF_LANES);
    float *next = schedule->scratch + worker * schedule->floats_per_worker;
    for (int32_t i = 0; i < MAX_PLANES; i++) {
        task.planes[i] = next;
        next += job->pixels[i] * task.width;
    }
    job->body(&task);
}

amp_status planes_run(const plane_job *job)
{
    int64_t pixels = 0;
    for (int32_t i = 0; i < MAX_PLANES; i++)
        pixels += job->pixels[i];
    int64_t fitting = max_int(1, TASK_FLOATS / LEAST_CHANNELS / pixels) * LEAST_CHANNELS;
    plane_schedule schedule = {.job = job, .channels_per_task = min_int(fitting, job->channels)};
    schedule.tasks_per_image = ceil_div(job->channels, schedule.channels_per_task);
    schedule.floats_per_worker = pixels * round_up(schedule.channels_per_task, VF_LANES);

    int64_t tasks = job->batch * schedule.tasks_per_image;
    bool worth_threads = tasks > 1 && tasks * schedule.floats_per_worker > TASK_ELEMENTS;
    int32_t workers = worth_threads ? amp_get_num_threads() : 1;
    pool_block *scratch =
        cpu_scratch_acquire(workers * schedule.floats_per_worker * (int64_t)sizeof(float));
    if (!scratch)
        return error_last();
    schedule.scratch = scratch->handle;
    parallel_for(tasks, workers, run_task, &schedule);
    cpu_scratch_release(scratch);
    return AMP_OK;
}

/* An image's part of a buffer, as runs that are dense on both sides. */
typedef struct runs {
    char *first;
    int64_t count, length, step_bytes;
} runs;

static runs runs_of(const plane_task *task, amp_buffer images, int64_t image, int64_t pixels)
{
    int64_t bytes = dtype_bytes(images.dtype), step = task->all_channels * bytes;
    char *first = cpu_address(images) + image * pixels * step + task->first_channel * bytes;
    if (task->channels == task->all_channels && task->channels == task->width)
        return (runs){first, 1, pixels * task->channels, step};
    return (runs){first, pixels, task->channels, step};
}

void plane_load(const plane_task *task, float *plane, amp_buffer images, int64_t image,
                int64_t pixels)
{
    runs from = runs_of(task, images, image, pixels);
    for (int64_t i = 0; i < from.count; i++, plane += task->width) {
        vf_store(plane + task->width - VF_LANES, vf_splat(0));
        convert_dense(plane, AMP_FLOAT32, from.first + i * from.step_bytes, images.dtype,
                      from.length);
    }
}

void plane_store(const plane_task *task, amp_buffer images, const float *plane, int64_t pixels)
{
    runs to = runs_of(task, images, task->image, pixels);
    for (int64_t i = 0; i < to.count; i++, plane += task->width)
        convert_dense(to.first + i * to.step_bytes, images.dtype, plane, AMP_FLOAT32, to.length);
}
