#include "matrices.h"

#include <ampkit/backend.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_VALUE (-24576.0) /* every type holds it */

enum { GUARD_MARGIN = 80 };

/* LeakSanitizer misjudges the thread-local storage of a loaded module, and crashes at exit. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static amp_matrix view_of(amp_dtype dtype, int64_t rows, int64_t cols, layout kind)
{
    const int64_t strides[LAYOUT_COUNT][3] = {
        [BY_ROWS] = {cols, 1, rows * cols},
        [BY_COLS] = {1, rows, rows * cols},
        [PADDED_ROWS] = {cols + 3, 1, rows * (cols + 3) + 5},
        [PADDED_COLS] = {1, rows + 3, cols * (rows + 3) + 5},
        [SPREAD] = {2 * cols + 1, 2, rows * (2 * cols + 1)},
        [REVERSED] = {-cols, -1, -rows * cols},
        [ONE_ROW] = {0, 1, cols},
        [ONE_COL] = {1, 0, rows},
        [ONE_MATRIX] = {cols, 1, 0},
    };
    const int64_t *chosen = strides[kind];
    return (amp_matrix){NULL, dtype, rows, cols, chosen[0], chosen[1], chosen[2]};
}

static matrix allocate(amp_matrix view, int64_t batch, int64_t margin, double filler)
{
    int64_t last = (batch - 1) * view.batch_stride + (view.rows - 1) * view.row_stride +
                   (view.cols - 1) * view.col_stride;
    if (view.rows == 0 || view.cols == 0)
        last = 0;
    matrix self = {.view = view,
                   .batch = batch,
                   .count = llabs(last) + 1 + 2 * margin,
                   .origin = margin + (last < 0 ? -last : 0)};
    self.storage = malloc(self.count * amp_dtype_size(view.dtype));
    self.mirror = malloc(self.count * sizeof(double));
    if (!self.storage || !self.mirror)
        abort();
    self.view.data = (char *)self.storage + self.origin * amp_dtype_size(view.dtype);
    for (int64_t i = 0; i < self.count; i++)
        self.mirror[i] = filler;
    return self;
}

static void set_elements(const matrix *self, double (*draw)(void))
{
    for (int64_t b = 0; b < self->batch; b++)
        for (int64_t i = 0; i < self->view.rows; i++)
            for (int64_t j = 0; j < self->view.cols; j++)
                *at(self, b, i, j) = draw();
}

static double not_a_number(void)
{
    return NAN;
}

static double guard_value(void)
{
    return GUARD_VALUE;
}

matrix matrix_new(amp_dtype dtype, int64_t batch, int64_t rows, int64_t cols, layout kind)
{
    return allocate(view_of(dtype, rows, cols, kind), batch, 0, NAN);
}

matrix matrix_new_output(amp_dtype dtype, int64_t batch, int64_t rows, int64_t cols, layout kind)
{
    matrix self = allocate(view_of(dtype, rows, cols, kind), batch, GUARD_MARGIN, GUARD_VALUE);
    matrix_fill(&self, not_a_number);
    return self;
}

void matrix_free(matrix *self)
{
    free(self->storage);
    free(self->mirror);
}

void matrices_free(matrix *const *all)
{
    for (; *all; all++)
        matrix_free(*all);
}

void matrix_commit(matrix *self)
{
    assert_ok(
        amp_raw_cast(self->storage, self->view.dtype, self->mirror, AMP_FLOAT64, self->count));
    matrix_fetch(self);
}

void matrix_fetch(matrix *self)
{
    assert_ok(
        amp_raw_cast(self->mirror, AMP_FLOAT64, self->storage, self->view.dtype, self->count));
}

void matrix_fill(matrix *self, double (*draw)(void))
{
    set_elements(self, draw);
    matrix_commit(self);
}

void assert_guards_intact(matrix *self)
{
    matrix_fetch(self);
    set_elements(self, guard_value);
    for (int64_t i = 0; i < self->count; i++)
        if (self->mirror[i] != GUARD_VALUE)
            fail_msg("wrote outside the result, at element %lld", (long long)(i - self->origin));
    matrix_fetch(self);
}

static uint64_t random_state;

void random_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
static uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

int64_t random_below(int64_t limit)
{
    return (int64_t)(random_bits() % (uint64_t)limit);
}

double random_uniform(void)
{
    return ((double)(random_bits() >> 12) + 0.5) * 0x1p-52;
}

double random_normal(void)
{
    double radius = sqrt(-2 * log(random_uniform()));
    return radius * cos(2 * M_PI * random_uniform());
}

amp_matmul_stats stats_now(void)
{
    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    return stats;
}

amp_matmul_stats stats_since(amp_matmul_stats before)
{
    amp_matmul_stats stats = stats_now();
    stats.fast -= before.fast;
    stats.refused -= before.refused;
    stats.exact -= before.exact;
    stats.library -= before.library;
    return stats;
}

amp_matmul_engine_stats engine_stats(const char *name)
{
    amp_matmul_engine_stats stats;
    for (int32_t i = 0; i < amp_matmul_engine_count(); i++) {
        assert_ok(amp_matmul_get_engine_stats(i, &stats, sizeof stats));
        if (strcmp(stats.name, name) == 0)
            return stats;
    }
    return (amp_matmul_engine_stats){0};
}

const char *isa_name(void)
{
    amp_backend cpu;
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));
    return cpu.isa;
}

bool has_fast_kernel(void)
{
    return strncmp(isa_name(), "avx", 3) == 0;
}

bool has_int8_kernel(void)
{
    return has_fast_kernel() || strncmp(isa_name(), "neon-", 5) == 0;
}
