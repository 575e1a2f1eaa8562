/* Reductions, matmuls, random numbers and rows. */
#include "toy.h"

#include <math.h>
#include <stdlib.h>

/* ---- Reductions, of `length` values that are `inner` apart ---- */

static int64_t find_largest(const amp_reduce_launch *launch, const toy_value *x, bool real)
{
    int64_t best = 0;
    for (int64_t i = 1; i < launch->length; i++) {
        toy_value old = x[best * launch->inner], next = x[i * launch->inner];
        if (real ? !isnan(old.real) && !(next.real <= old.real) : next.whole > old.whole)
            best = i;
    }
    return best;
}

static toy_value reduce_one(const amp_reduce_launch *launch, const toy_value *x, bool real)
{
    if (launch->reducer == AMP_REDUCE_ARGMAX)
        return (toy_value){.whole = find_largest(launch, x, real)};
    if (launch->reducer == AMP_REDUCE_MAX)
        return x[find_largest(launch, x, real) * launch->inner];
    bool squares = launch->reducer == AMP_REDUCE_SUM_SQUARES;
    double sum = 0;
    uint64_t total = 0;
    for (int64_t i = 0; i < launch->length; i++, x += launch->inner)
        if (real)
            sum += x->real * (squares ? x->real : 1);
        else
            total += (uint64_t)x->whole * (squares ? x->whole : 1);
    return real ? (toy_value){.real = sum / launch->divisor} : (toy_value){.whole = (int64_t)total};
}

amp_status toy_reduce(amp_backend_device device, const amp_reduce_launch *launch)
{
    (void)device;
    bool real =
        amp_dtype_is_floating(launch->src.dtype) || amp_dtype_is_floating(launch->dst.dtype);
    amp_dtype wide = real ? AMP_FLOAT64 : AMP_INT64;
    int64_t inner = launch->inner, count = launch->outer * inner;
    toy_value *src = toy_read(TOY_DENSE(launch->src, count * launch->length), wide);
    toy_value *dst = src ? toy_scratch(count, sizeof *dst) : NULL;
    for (int64_t i = 0; dst && i < count; i++)
        dst[i] = reduce_one(launch, src + i / inner * launch->length * inner + i % inner, real);
    free(src);
    return toy_write(TOY_DENSE(launch->dst, count), dst,
                     launch->reducer == AMP_REDUCE_ARGMAX ? AMP_INT64 : wide);
}

/* ---- Matmuls ---- */

#define STACK(operand, batch, rows, cols)                                                          \
    ((toy_view){                                                                                   \
        (operand).buffer,                                                                          \
        (const int64_t[]){(operand).batch_stride, (operand).row_stride, (operand).col_stride},     \
        (const int64_t[]){batch, rows, cols}, 3})

amp_status toy_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    (void)device;
    int64_t batch = launch->batch, m = launch->m, n = launch->n, k = launch->k;
    double *a = toy_read(STACK(launch->a, batch, m, k), AMP_FLOAT64);
    double *b = a ? toy_read(STACK(launch->b, batch, k, n), AMP_FLOAT64) : NULL;
    double *out = NULL;
    if (b && launch->addend.buffer.handle && launch->beta != 0)
        out = toy_read(STACK(launch->addend, batch, m, n), AMP_FLOAT64);
    else if (b)
        out = toy_scratch(batch * m * n, sizeof *out);
    for (int64_t i = 0; out && i < batch * m * n; i++) {
        const double *row = a + i / n * k, *column = b + i / (m * n) * k * n + i % n;
        double sum = 0;
        for (int64_t j = 0; j < k; j++)
            sum += row[j] * column[j * n];
        out[i] = toy_round(launch->alpha * sum + launch->beta * out[i], launch->precision);
    }
    free(a);
    free(b);
    return toy_write(STACK(launch->out, batch, m, n), out, AMP_FLOAT64);
}

/* ---- Random numbers ---- */

static void philox(uint64_t key, uint64_t counter, double uniform[4])
{
    uint32_t x[4] = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = 0xD2511F53ULL * x[0], second = 0xCD9E8D57ULL * x[2];
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ ((uint32_t)key + round * 0x9E3779B9U);
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ ((uint32_t)(key >> 32) + round * 0xBB67AE85U);
        x[1] = (uint32_t)second;
        x[3] = (uint32_t)first;
    }
    for (int i = 0; i < 4; i++)
        uniform[i] = (x[i] >> 8) * 0x1p-24;
}

amp_status toy_random(amp_backend_device device, const amp_random_launch *launch)
{
    (void)device;
    double *values = toy_scratch(launch->count + 3, sizeof *values);
    for (int64_t i = 0; values && i < launch->count; i += 4)
        philox(launch->seed, launch->position + (uint64_t)i / 4, values + i);
    for (int64_t i = 0; values && launch->normal && i < launch->count; i += 2) {
        double radius = sqrt(-2 * log(1 - values[i])), angle = 2 * acos(-1) * values[i + 1];
        values[i] = radius * cos(angle);
        values[i + 1] = radius * sin(angle);
    }
    return toy_write(TOY_DENSE(launch->dst, launch->count), values, AMP_FLOAT64);
}

/* ---- Rows ---- */

static int64_t *read_indices(const amp_rows_launch *launch)
{
    int64_t *indices = toy_read(TOY_DENSE(launch->indices, launch->count), AMP_INT64);
    for (int64_t i = 0; indices && i < launch->count; i++) {
        if (indices[i] < 0 || indices[i] >= launch->rows) {
            amp_error_set(AMP_ERR_INDEX, "toy: an index is out of range");
            free(indices);
            return NULL;
        }
    }
    return indices;
}

amp_status toy_gather(amp_backend_device device, const amp_rows_launch *launch)
{
    amp_dtype dtype = launch->table.dtype;
    size_t row_bytes = (size_t)launch->width * amp_dtype_size(dtype);
    int64_t *indices = read_indices(launch);
    char *picked = indices ? toy_scratch(launch->count, row_bytes) : NULL;
    for (int64_t i = 0; picked && i < launch->count; i++) {
        amp_buffer row = launch->table;
        row.offset += indices[i] * (int64_t)row_bytes;
        toy_download(device, picked + i * row_bytes, row, row_bytes);
    }
    free(indices);
    return toy_write(TOY_DENSE(launch->picked, launch->count * launch->width), picked, dtype);
}

amp_status toy_scatter_add(amp_backend_device device, const amp_rows_launch *launch)
{
    (void)device;
    int64_t width = launch->width, *indices = read_indices(launch);
    toy_view table = TOY_DENSE(launch->table, launch->rows * width);
    float *picked =
        indices ? toy_read(TOY_DENSE(launch->picked, launch->count * width), AMP_FLOAT32) : NULL;
    float *sums = picked ? toy_read(table, AMP_FLOAT32) : NULL;
    for (int64_t i = 0; sums && i < launch->count * width; i++)
        sums[indices[i / width] * width + i % width] += picked[i];
    free(indices);
    free(picked);
    return toy_write(table, sums, AMP_FLOAT32);
}
