#include "cpu/matmul/kernels/dots.h"

#include "cpu/matmul/kernels/load.h"

enum { DOTS_AT_ONCE = 8 }; /* enough sums in flight to hide an FMA's latency */

typedef struct picked_lines {
    int64_t count;
    int64_t indices[FEW_LINES];
} picked_lines;

dots_scratch dots_take(arena *scratch)
{
    dots_scratch taken;
    taken.few = ARENA_TAKE(scratch, float, FEW_LINES *LINE_STRIDE);
    taken.many = ARENA_TAKE(scratch, float, MANY_LINES *LINE_STRIDE);
    return taken;
}

static void dot_products(float results[DOTS_AT_ONCE], const float *line, const float *others,
                         int64_t depth)
{
    vf sums[DOTS_AT_ONCE];
    UNROLLED
    for (int64_t j = 0; j < DOTS_AT_ONCE; j++)
        sums[j] = vf_splat(0);
    for (int64_t k = 0; k < depth; k += VF_LANES) {
        UNROLLED
        for (int64_t j = 0; j < DOTS_AT_ONCE; j++)
            sums[j] = vf_mul_add(vf_load(line + k), vf_load(others + j * LINE_STRIDE + k), sums[j]);
    }
    UNROLLED
    for (int64_t j = 0; j < DOTS_AT_ONCE; j++)
        results[j] = vf_sum_lanes(sums[j]);
}

/* Widens a group of the wanted lines, from `next` on. Returns where the next group starts. */
static int64_t pick_lines(picked_lines *picked, float *widened, const dots_side *few, int64_t next)
{
    for (picked->count = 0; next < few->lines.rows && picked->count < FEW_LINES; next++) {
        if (few->marked && !few->marked[next])
            continue;
        amp_matrix line = matrix_rows(few->lines, next, 1);
        load_lines(widened + picked->count * LINE_STRIDE, &line, 1);
        picked->indices[picked->count++] = next;
    }
    return next;
}

static void add_dots(float *sums, const float *line, const float *others, const dots_side *many,
                     int64_t first)
{
    float results[DOTS_AT_ONCE];
    dot_products(results, line, others, many->lines.cols);
    for (int64_t j = first; j < min_int(first + DOTS_AT_ONCE, many->lines.rows); j++)
        if (!many->marked || !many->marked[j])
            sums[j * many->sums_stride] += results[j - first];
}

void dots_add_block(float *sums, const dots_scratch *scratch, const dots_side *few,
                    const dots_side *many)
{
    for (int64_t next = 0; next < few->lines.rows;) {
        picked_lines picked;
        next = pick_lines(&picked, scratch->few, few, next);
        for (int64_t first = 0; picked.count && first < many->lines.rows; first += MANY_LINES) {
            amp_matrix group = matrix_rows(many->lines, first, MANY_LINES);
            load_lines(scratch->many, &group, DOTS_AT_ONCE);
            for (int64_t j = 0; j < group.rows; j += DOTS_AT_ONCE)
                for (int64_t i = 0; i < picked.count; i++)
                    add_dots(sums + picked.indices[i] * few->sums_stride,
                             scratch->few + i * LINE_STRIDE, scratch->many + j * LINE_STRIDE, many,
                             first + j);
        }
    }
}
