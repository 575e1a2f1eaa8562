/* The dynamic cast to float8: one pass for the largest magnitudes, and one to scale and downcast.
 */
#include "formats/float8.h"
#include "gpu/host/primitives.h"

/* In place. A float32 quotient is the float64 one rounded, so devices need no float64. */
static amp_status magnitudes_to_scales(gpu_device *device, const amp_quantize_launch *launch,
                                       int64_t count)
{
    static const int64_t dense = 1;
    float8_format format = float8_format_of(launch->y.dtype);
    float least = (float)FLOAT8_LEAST_AMAX;
    least = least < FLOAT8_LEAST_AMAX ? nextafterf(least, 1) : least;

    gpu_expression f = {&count, 1, .output = {launch->scales, &dense}};
    int32_t amax = expression_input(&f, launch->scales, &dense);
    int32_t is_tiny = expression_step(&f, AMP_OP_LESS, amax, expression_constant(&f, least), 0);
    int32_t quotient =
        expression_step(&f, AMP_OP_DIV, expression_constant(&f, format.max), amax, 0);
    int32_t largest = expression_constant(&f, float8_scale_for(0, format, false));
    int32_t scale = expression_step(&f, AMP_OP_SELECT, is_tiny, largest, quotient);
    if (launch->power_of_two)
        expression_step(&f, OP_POWER_OF_TWO, scale, 0, 0);
    return expression_run(device, &f);
}

static amp_status scale_and_downcast(gpu_device *device, const amp_quantize_launch *launch,
                                     const int64_t *scale_strides)
{
    const int64_t shape[] = {launch->rows, launch->cols}, dense[] = {launch->cols, 1};
    float max = float8_format_of(launch->y.dtype).max;
    gpu_expression f = {shape, 2, .output = {launch->y, dense}};
    int32_t x = expression_input(&f, launch->x, dense);
    int32_t scale = expression_input(&f, launch->scales, scale_strides);
    int32_t scaled = expression_step(&f, AMP_OP_MUL, x, scale, 0);
    int32_t capped = expression_step(&f, AMP_OP_MIN, scaled, expression_constant(&f, max), 0);
    expression_step(&f, AMP_OP_MAX, capped, expression_constant(&f, -max), 0);
    return expression_run(device, &f);
}

amp_status gpu_quantize(gpu_device *device, const amp_quantize_launch *launch)
{
    bool all_rows = launch->block_rows == launch->rows,
         all_cols = launch->block_cols == launch->cols;
    if ((!all_rows && launch->block_rows != 1) || (!all_cols && launch->block_cols != 1))
        return AMP_ERR_UNSUPPORTED;
    amp_reduce_launch largest = {.reducer = (amp_reducer)REDUCE_MAX_MAGNITUDE,
                                 .outer = all_rows ? 1 : launch->rows,
                                 .length = launch->block_rows * launch->block_cols,
                                 .inner = all_cols ? 1 : launch->cols,
                                 .dst = launch->scales,
                                 .src = launch->x};
    TRY(gpu_reduce(device, &largest));
    TRY(magnitudes_to_scales(device, launch, largest.outer * largest.inner));
    const int64_t scale_strides[] = {all_rows ? 0 : largest.inner, all_cols ? 0 : 1};
    return scale_and_downcast(device, launch, scale_strides);
}
