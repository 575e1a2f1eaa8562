#include "ops/attention_reference.h"

#include <math.h>

/* One query, and its rows of the arrays. Those of k and v are its KV head's first. */
typedef struct query {
    const attention_case *given;
    int64_t position;
    const double *q, *k, *v, *grad_out, *mask, *draws;
    bounded *results[RESULTS];
    double *weights;
    double scale;
    double relative_error; /* of a weight, and of a sum that it is a factor in */
} query;

double rounding_error(double value, amp_dtype dtype)
{
    if (dtype == AMP_FLOAT16)
        return fmax(0x1p-11 * fabs(value), 0x1p-25);
    return fmax((dtype == AMP_BFLOAT16 ? 0x1p-8 : FLOAT_ROUNDOFF) * fabs(value), 0x1p-126);
}

static void *zeroed_doubles(int64_t count)
{
    return amp_tensor_mutable_data(amp_zeros(AMP_DIMS(count + 1), AMP_FLOAT64, "cpu"));
}

static bool is_seen(const query *self, int64_t key)
{
    const attention_case *given = self->given;
    int64_t diagonal = given->options.causal_variant == AMP_CAUSAL_LOWER_RIGHT
                           ? given->size.keys - given->size.queries
                           : 0;
    return (!given->options.causal || key <= self->position + diagonal) &&
           (!self->mask || self->mask[key] > -INFINITY);
}

static double dropout_factor(const query *self, int64_t key)
{
    double dropout = self->given->options.dropout;
    return self->draws[key] < (float)dropout ? 0 : 1 / (1 - dropout);
}

/* A score is off by a rounding for each of its terms, and a weight by the errors of two scores:
 * its own and the sum's. Then come the exponential, and a rounding for each term of a later sum. */
static void find_weights(query *self)
{
    const attention_sizes size = self->given->size;
    double largest = -INFINITY, magnitude = 0, sum = 0;
    for (int64_t key = 0; key < size.keys; key++) {
        self->weights[key] = -INFINITY;
        if (!is_seen(self, key))
            continue;
        double score = self->mask ? self->mask[key] : 0, terms = fabs(score);
        for (int64_t i = 0; i < size.head_dim; i++) {
            double term = self->scale * self->q[i] * self->k[key * size.head_dim + i];
            score += term;
            terms += fabs(term);
        }
        self->weights[key] = score;
        largest = fmax(largest, score);
        magnitude = fmax(magnitude, terms);
    }
    for (int64_t key = 0; key < size.keys; key++)
        sum += self->weights[key] = is_seen(self, key) ? exp(self->weights[key] - largest) : 0;
    for (int64_t key = 0; key < size.keys && sum > 0; key++)
        self->weights[key] /= sum;
    int64_t terms = 2 * size.keys + size.queries * size.heads / size.kv_heads + size.value_dim;
    self->relative_error =
        FLOAT_ROUNDOFF * (2 * (double)(size.head_dim + 6) * magnitude + (double)terms + 16);
    if (self->given->options.mode == AMP_MATMUL_FAST && self->given->dtype == AMP_BFLOAT16)
        self->relative_error += 0x1p-8; /* a weight or its gradient is rounded for a matmul */
}

/* sums += factor * row */
static void add_row(bounded *sums, bounded factor, const double *row, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        sums[i].value += factor.value * row[i];
        sums[i].error += factor.error * fabs(row[i]);
    }
}

static bounded dropped_weight(const query *self, int64_t key)
{
    double weight = self->weights[key] * dropout_factor(self, key);
    return (bounded){weight, weight * self->relative_error};
}

/* grad_out . out, where backward reads `out` as it was stored. */
static bounded find_delta(const query *self)
{
    bounded delta = {0, 0};
    for (int64_t i = 0; i < self->given->size.value_dim; i++) {
        bounded out = self->results[OUT][i];
        out.error += rounding_error(fabs(out.value) + out.error, self->given->dtype) +
                     self->relative_error * fabs(out.value);
        add_row(&delta, out, &self->grad_out[i], 1);
    }
    return delta;
}

static void add_gradients(const query *self, int64_t key, bounded delta)
{
    const attention_sizes size = self->given->size;
    bounded grad = {0, 0};
    for (int64_t i = 0; i < size.value_dim; i++) {
        double value = dropout_factor(self, key) * self->v[key * size.value_dim + i];
        add_row(&grad, (bounded){value, fabs(value) * self->relative_error}, &self->grad_out[i], 1);
    }
    double factor = self->scale * self->weights[key];
    grad =
        (bounded){factor * (grad.value - delta.value), fabs(factor) * (grad.error + delta.error)};
    add_row(self->results[GRAD_Q], grad, self->k + key * size.head_dim, size.head_dim);
    add_row(self->results[GRAD_K] + key * size.head_dim, grad, self->q, size.head_dim);
    add_row(self->results[GRAD_V] + key * size.value_dim, dropped_weight(self, key), self->grad_out,
            size.value_dim);
}

static void attend(query *self)
{
    const attention_sizes size = self->given->size;
    find_weights(self);
    for (int64_t key = 0; key < size.keys; key++)
        add_row(self->results[OUT], dropped_weight(self, key), self->v + key * size.value_dim,
                size.value_dim);
    bounded delta = find_delta(self);
    for (int64_t key = 0; key < size.keys; key++)
        if (is_seen(self, key))
            add_gradients(self, key, delta);
}

void attention_reference(const attention_case *given, bounded *results[RESULTS])
{
    const attention_sizes size = given->size;
    int64_t heads = size.batch * size.heads, rows = heads * size.queries;
    int64_t key_rows = size.batch * size.kv_heads * size.keys;
    results[OUT] = zeroed_doubles(2 * rows * size.value_dim);
    results[GRAD_Q] = zeroed_doubles(2 * rows * size.head_dim);
    results[GRAD_K] = zeroed_doubles(2 * key_rows * size.head_dim);
    results[GRAD_V] = zeroed_doubles(2 * key_rows * size.value_dim);

    int64_t padded_keys = (size.keys + 3) / 4 * 4;
    amp_tensor *uniform = amp_zeros(AMP_DIMS(size.queries, heads, padded_keys), AMP_FLOAT32, "cpu");
    assert_ok(amp_fill_uniform(uniform, 0, 1, amp_generator_new(given->options.seed)));
    const double *draws = values_of(uniform);

    double *weights = zeroed_doubles(size.keys), scale = given->options.scale;
    for (int64_t row = 0; row < rows; row++) {
        int64_t head = row / size.queries, position = row % size.queries;
        int64_t key_row = head / (size.heads / size.kv_heads) * size.keys;
        attend(&(query){
            given, position, .q = given->q + row * size.head_dim,
            .k = given->k + key_row * size.head_dim, .v = given->v + key_row * size.value_dim,
            .grad_out = given->grad_out + row * size.value_dim,
            .mask = given->mask ? given->mask + row * size.keys : NULL,
            .draws = draws + (position * heads + head) * padded_keys,
            .results = {results[OUT] + row * size.value_dim, results[GRAD_Q] + row * size.head_dim,
                        results[GRAD_K] + key_row * size.head_dim,
                        results[GRAD_V] + key_row * size.value_dim},
            .weights = weights, .scale = isnan(scale) ? 1 / sqrt((double)size.head_dim) : scale});
    }
}
