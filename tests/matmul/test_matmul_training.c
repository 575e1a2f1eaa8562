/* The fast mode's contract on operands from real training: a classifier with two hidden layers,
 * trained until most samples' gradients are tiny and a few are not. */
#include "contract.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 128, WIDTH = 128, LAYERS = 3, CLASSES = 10, STEPS = 240, CHECK_EVERY = 40 };

#define LEARNING_RATE 0.2F

typedef float square[WIDTH][WIDTH]; /* BATCH is WIDTH, and spare logits are never the label */

typedef struct trainer {
    amp_dtype dtype;
    float loss_scale;
    square weights[LAYERS], activations[LAYERS + 1], gradient, weight_gradient;
    float centres[CLASSES][WIDTH];
    int64_t labels[BATCH];
    uint16_t low[2][WIDTH * WIDTH];
    bool checking;
    double fast_shares;
    int checks;
} trainer;

static amp_matrix lowered(trainer *t, int slot, square values, bool transposed)
{
    assert_ok(amp_raw_cast(t->low[slot], t->dtype, values, AMP_FLOAT32, WIDTH * WIDTH));
    amp_matrix view = amp_matrix_dense(t->low[slot], t->dtype, WIDTH, WIDTH);
    return transposed ? amp_matrix_transposed(view) : view;
}

static void low_product(trainer *t, square out, square left, square right, amp_matmul_role role)
{
    amp_matrix a = lowered(t, 0, left, role == AMP_MATMUL_GRAD_WEIGHT),
               b = lowered(t, 1, right, role == AMP_MATMUL_FORWARD);
    if (t->checking) {
        double shares[ROLE_COUNT];
        check_contract("training", a, b, shares);
        t->fast_shares += shares[role];
        t->checks++;
    }
    amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, role);
    assert_ok(amp_raw_matmul(amp_matrix_dense(out, AMP_FLOAT32, WIDTH, WIDTH), a, b, &options));
}

static void keep_where_positive(square values, square gate)
{
    for (int i = 0; i < BATCH; i++)
        for (int j = 0; j < WIDTH; j++)
            values[i][j] = gate[i][j] > 0 ? values[i][j] : 0;
}

static void forward(trainer *t)
{
    for (int i = 0; i < BATCH; i++) {
        t->labels[i] = random_below(CLASSES);
        for (int j = 0; j < WIDTH; j++)
            t->activations[0][i][j] = t->centres[t->labels[i]][j] + (float)random_normal();
    }
    for (int l = 0; l < LAYERS; l++) {
        low_product(t, t->activations[l + 1], t->activations[l], t->weights[l], AMP_MATMUL_FORWARD);
        if (l + 1 < LAYERS)
            keep_where_positive(t->activations[l + 1], t->activations[l + 1]);
    }
}

/* Also sets the gradient of the logits. */
static double cross_entropy(trainer *t)
{
    double loss = 0;
    for (int i = 0; i < BATCH; i++) {
        const float *logits = t->activations[LAYERS][i];
        double sum = 0;
        for (int j = 0; j < WIDTH; j++)
            sum += exp((double)logits[j]);
        loss += log(sum) - logits[t->labels[i]];
        for (int j = 0; j < WIDTH; j++) {
            double grad = exp((double)logits[j]) / sum - (j == t->labels[i]);
            t->gradient[i][j] = (float)grad * t->loss_scale / BATCH;
        }
    }
    return loss / BATCH;
}

static void backward_and_step(trainer *t)
{
    for (int l = LAYERS - 1; l >= 0; l--) {
        low_product(t, t->weight_gradient, t->gradient, t->activations[l], AMP_MATMUL_GRAD_WEIGHT);
        low_product(t, t->gradient, t->gradient, t->weights[l], AMP_MATMUL_GRAD_INPUT);
        keep_where_positive(t->gradient, t->activations[l]);
        for (int i = 0; i < WIDTH; i++)
            for (int j = 0; j < WIDTH; j++)
                t->weights[l][i][j] -= LEARNING_RATE / t->loss_scale * t->weight_gradient[i][j];
    }
}

static void fill_normal(float *values, size_t bytes, double deviation)
{
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        values[i] = (float)(deviation * random_normal());
}

static void train(amp_dtype dtype, float loss_scale)
{
    if (!has_fast_kernel())
        skip();
    static trainer t;
    t = (trainer){.dtype = dtype, .loss_scale = loss_scale};
    fill_normal((float *)t.weights, sizeof t.weights, sqrt(2.0 / WIDTH));
    fill_normal((float *)t.centres, sizeof t.centres, 0.5);

    double loss = 0;
    for (int step = 0; step <= STEPS; step++) {
        t.checking = step % CHECK_EVERY == 0;
        forward(&t);
        loss = cross_entropy(&t);
        backward_and_step(&t);
    }
    double share = t.fast_shares / t.checks;
    print_message("%s: loss %.4f, %.1f%% fast\n", amp_dtype_name(dtype), loss, 100 * share);
    assert_true(loss < 0.1);
    assert_true(share >= 0.95);
}

TEST(bfloat16_training)
{
    train(AMP_BFLOAT16, 1);
}

TEST(float16_training_with_a_loss_scale)
{
    train(AMP_FLOAT16, 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bfloat16_training),
        cmocka_unit_test(float16_training_with_a_loss_scale),
    };
    setenv("AMPKIT_ONEDNN", "0", 1);
    random_seed(3);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
