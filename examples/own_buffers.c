/* Mixed precision in a trainer that keeps its own buffers, with raw.h alone.
 *
 * A two-layer network learns the distances between neighbouring inputs. Its master weights and
 * their gradients are float32; every matmul is of float16 matrices.
 */
#include <ampkit/raw.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 128, IN = 16, HIDDEN = 128, OUT = IN - 1, STEPS = 400 };
enum { WEIGHTS = IN * HIDDEN + HIDDEN * OUT, SECOND_LAYER = IN * HIDDEN };

#define LEARNING_RATE 1.0f

typedef uint16_t half; /* C11 has no float16, and its bits are all that we need */

static float master[WEIGHTS], gradient[WEIGHTS];
static half weights[WEIGHTS];
static half x[BATCH * IN], hidden[BATCH * HIDDEN], d_hidden[BATCH * HIDDEN], d_y[BATCH * OUT];
static float y[BATCH * OUT], target[BATCH * OUT];

#define F16(data, rows, cols) amp_matrix_dense(data, AMP_FLOAT16, rows, cols)
#define F32(data, rows, cols) amp_matrix_dense(data, AMP_FLOAT32, rows, cols)

static void check(bool ok)
{
    if (!ok) {
        fprintf(stderr, "%s\n", amp_error_message());
        exit(1);
    }
}

static void to_half(half *dst, const float *src, int64_t count)
{
    check(amp_raw_cast(dst, AMP_FLOAT16, src, AMP_FLOAT32, count) == AMP_OK);
}

static void multiply(amp_matrix out, amp_matrix a, amp_matrix b)
{
    check(amp_raw_matmul(out, a, b, NULL) == AMP_OK);
}

/* Uniform on [-1, 1). */
static float noise(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) * 0x1p-23f - 1;
}

static void draw_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        float inputs[IN];
        for (int j = 0; j < IN; j++)
            inputs[j] = noise();
        for (int j = 0; j < OUT; j++)
            target[i * OUT + j] = fabsf(inputs[j] - inputs[j + 1]);
        to_half(&x[i * IN], inputs, IN);
    }
}

/* Returns the mean squared error, which is summed in float32. */
static float forward(void)
{
    to_half(weights, master, WEIGHTS);
    multiply(F16(hidden, BATCH, HIDDEN), F16(x, BATCH, IN), F16(weights, IN, HIDDEN));
    for (int i = 0; i < BATCH * HIDDEN; i++)
        if (hidden[i] & 0x8000) /* ReLU, by the sign bit */
            hidden[i] = 0;
    multiply(F32(y, BATCH, OUT), F16(hidden, BATCH, HIDDEN),
             F16(weights + SECOND_LAYER, HIDDEN, OUT));

    float sum = 0;
    for (int i = 0; i < BATCH * OUT; i++)
        sum += (y[i] - target[i]) * (y[i] - target[i]);
    return sum / (BATCH * OUT);
}

/* The gradient of scale * loss. The scale keeps small values from vanishing in float16. */
static void backward(float scale)
{
    float scaled[BATCH * OUT];
    for (int i = 0; i < BATCH * OUT; i++)
        scaled[i] = scale * 2 * (y[i] - target[i]) / (BATCH * OUT);
    to_half(d_y, scaled, BATCH * OUT);

    multiply(F32(gradient + SECOND_LAYER, HIDDEN, OUT),
             amp_matrix_transposed(F16(hidden, BATCH, HIDDEN)), F16(d_y, BATCH, OUT));
    multiply(F16(d_hidden, BATCH, HIDDEN), F16(d_y, BATCH, OUT),
             amp_matrix_transposed(F16(weights + SECOND_LAYER, HIDDEN, OUT)));
    for (int i = 0; i < BATCH * HIDDEN; i++)
        if (hidden[i] == 0)
            d_hidden[i] = 0;
    multiply(F32(gradient, IN, HIDDEN), amp_matrix_transposed(F16(x, BATCH, IN)),
             F16(d_hidden, BATCH, HIDDEN));
}

/* Applies the gradient unless it overflowed, and tells the scaler which it was. */
static void update(amp_raw_scaler *scaler, float scale)
{
    bool overflow;
    amp_array gradients = {gradient, AMP_FLOAT32, WEIGHTS};
    check(amp_raw_unscale(&gradients, 1, scale, &overflow) == AMP_OK);
    if (!overflow)
        for (int i = 0; i < WEIGHTS; i++)
            master[i] -= LEARNING_RATE * gradient[i];
    check(amp_raw_scaler_update(scaler, overflow) == AMP_OK);
}

int main(void)
{
    for (int i = 0; i < WEIGHTS; i++)
        master[i] = noise() / sqrtf(i < SECOND_LAYER ? IN : HIDDEN);

    /* A short interval, so that even this run finds the largest scale that fits. */
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.growth_interval = 20;
    amp_raw_scaler *scaler = amp_raw_scaler_new(&options);
    check(scaler != NULL);

    for (int step = 1; step <= STEPS; step++) {
        float scale = amp_raw_scaler_get_scale(scaler);
        draw_batch();
        float loss = forward();
        backward(scale);
        update(scaler, scale);
        if (step == 1 || step % 50 == 0)
            printf("step %3d  loss %.4f  scale %.0f\n", step, loss, scale);
    }
    amp_release(scaler);
    return 0;
}
