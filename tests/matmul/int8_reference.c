#include "int8_reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 640, GROUP = 32, RUN = 64 };

typedef struct line {
    float values[MAX_DEPTH], step;
    int16_t codes[MAX_DEPTH];
} line;

/* An operand's part of a block. */
typedef struct block {
    line *lines;
    int64_t count;
    float roots[MAX_DEPTH]; /* the fourth roots of the sums of squares */
} block;

float int8_sign(int64_t k)
{
    uint32_t bits = 0x9E3779B9 * (uint32_t)(k + 1);
    bits = (bits ^ bits >> 16) * 0x85EBCA6B;
    return (bits ^ bits >> 13) * 0xC2B2AE35 >> 31 ? -1 : 1;
}

static block read_block(const matrix *from, bool is_b, int64_t first, int64_t depth)
{
    block self = {.count = is_b ? from->view.cols : from->view.rows};
    if (!(self.lines = calloc(self.count, sizeof(line))))
        abort();
    for (int64_t k = 0; k < MAX_DEPTH; k++) {
        float squares = 0;
        for (int64_t i = 0; i < self.count && k < depth; i++) {
            float value = (float)*(is_b ? at(from, 0, first + k, i) : at(from, 0, i, first + k));
            self.lines[i].values[k] = value;
            squares += value * value;
        }
        self.roots[k] = sqrtf(sqrtf(fmaxf(squares, FLT_MIN)));
    }
    return self;
}

static void rotate(float *values, const float *factors)
{
    for (int k = 0; k < MAX_DEPTH; k += 2) {
        float first = values[k] * factors[k], second = values[k + 1];
        values[k] = fmaf(second, factors[k + 1], first);
        values[k + 1] = fmaf(-second, factors[k + 1], first);
    }
    for (int span = 2; span < GROUP; span *= 2) {
        for (int k = 0; k < MAX_DEPTH; k++) {
            if (k & span)
                continue;
            float first = values[k], second = values[k + span];
            values[k] = first + second;
            values[k + span] = first - second;
        }
    }
}

static float headroom(const float *values, float largest, bool limits_pairs)
{
    float unit = 1 / largest, most = 1;
    for (int run = 0; run < MAX_DEPTH; run += RUN) {
        for (int half = 0; half < 4; half += 2) {
            float evens = 0, odds = 0;
            for (int k = run + half; k < run + RUN; k += 4) {
                float even = values[k] * unit, odd = values[k + 1] * unit;
                evens = fmaf(even, even, evens);
                odds = fmaf(odd, odd, odds);
                most = fmaxf(most, limits_pairs ? fabsf(even + odd) : 0);
            }
            most = fmaxf(most, sqrtf(evens + odds) * (127.0F / 178));
        }
    }
    return most;
}

static void quantize(block *self, const block *other, bool is_b, bool sums_in_int16)
{
    float factors[MAX_DEPTH];
    for (int k = 0; k < MAX_DEPTH; k++)
        factors[k] = int8_sign(k) * other->roots[k] / (self->roots[k] * (is_b ? GROUP : 1));
    for (line *each = self->lines; each < self->lines + self->count; each++) {
        rotate(each->values, factors);
        float full = 0x1p-119F;
        for (int k = 0; k < MAX_DEPTH; k++)
            full = fmaxf(full, fabsf(each->values[k]));
        if (sums_in_int16)
            full *= headroom(each->values, full, is_b);
        each->step = full / 127;
        for (int k = 0; k < MAX_DEPTH; k++)
            each->codes[k] = (int16_t)rint((double)each->values[k] * (127 / full));
    }
}

static void add_products(const matrix *out, const block *a, const block *b)
{
    for (int64_t i = 0; i < a->count; i++) {
        for (int64_t j = 0; j < b->count; j++) {
            const line *row = &a->lines[i], *col = &b->lines[j];
            int32_t sum = 0;
            for (int k = 0; k < MAX_DEPTH; k++)
                sum += row->codes[k] * col->codes[k];
            double *total = at(out, 0, i, j);
            *total = fmaf((float)sum * row->step, col->step, (float)*total);
        }
    }
}

static double zero(void)
{
    return 0;
}

matrix int8_reference(const matrix *a, const matrix *b, bool sums_in_int16)
{
    matrix out = matrix_new(AMP_FLOAT32, 1, a->view.rows, b->view.cols, BY_ROWS);
    matrix_fill(&out, zero);
    int64_t depth = a->view.cols, blocks = (depth + MAX_DEPTH - 1) / MAX_DEPTH;
    int64_t each = (depth + blocks * GROUP - 1) / (blocks * GROUP) * GROUP;
    for (int64_t first = 0; first < depth; first += each) {
        int64_t length = depth - first < each ? depth - first : each;
        block rows = read_block(a, false, first, length), cols = read_block(b, true, first, length);
        quantize(&rows, &cols, false, sums_in_int16);
        quantize(&cols, &rows, true, sums_in_int16);
        add_products(&out, &rows, &cols);
        free(rows.lines);
        free(cols.lines);
    }
    return out;
}
