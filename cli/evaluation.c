#include "evaluation.h"

#include "data/tokens.h"
#include "models/model.h"
#include "ranks.h"

#include <math.h>

#define TEMPERATURE 0.8

typedef struct subject {
    const run_settings *settings;
    amp_module *network;
} subject;

/* ---- Scores. Each is summed over a batch's targets. ---- */

static double right_guesses(const subject *self, batch examples)
{
    amp_tensor *guesses = amp_argmax(amp_forward(self->network, examples.inputs), -1, false);
    return amp_item(amp_sum(amp_eq(guesses, examples.targets)));
}

static double summed_loss(const subject *self, batch examples)
{
    amp_tensor *outputs = amp_forward(self->network, examples.inputs);
    return amp_item(self->settings->model->loss(outputs, examples.targets)) *
           (double)amp_tensor_numel(examples.targets);
}

static double mean_score(const subject *self, dataset *data,
                         double (*score)(const subject *self, batch examples))
{
    double sum = 0, targets = 0;
    for (int64_t i = 0; i < data->test_batches && amp_error_code() == AMP_OK; i++) {
        amp_scope scope = amp_scope_begin();
        batch examples = data->test_batch(data, i);
        double count = (double)amp_tensor_numel(examples.targets);
        sum += count > 0 ? score(self, examples) : 0;
        targets += count;
        amp_scope_end(scope);
    }
    ranks_reduce(&sum, 1, AMP_COMM_SUM);
    ranks_reduce(&targets, 1, AMP_COMM_SUM);
    return targets > 0 ? sum / targets : NAN;
}

/* ---- Sampling ---- */

static int64_t draw_next_byte(const subject *self, const int64_t *text, int64_t length,
                              double uniform)
{
    int64_t seen = length < self->settings->context ? length : self->settings->context;
    amp_scope scope = amp_scope_begin();
    amp_tensor *window =
        amp_from_data(text + length - seen, AMP_DIMS(1, seen), AMP_INT64, self->settings->device);
    amp_tensor *last = amp_narrow(amp_forward(self->network, window), 1, -1, 1);
    amp_tensor *logits = amp_cast(amp_slice(last, 2, 0, BYTE_VOCABULARY, 1), AMP_FLOAT32);
    amp_tensor *weights = amp_softmax(amp_div(logits, amp_scalar(TEMPERATURE)), 2, AMP_FLOAT32);
    int64_t choices = amp_tensor_numel(weights), byte = 0;
    double chances[BYTE_VOCABULARY] = {0};
    amp_tensor_read(weights, chances, AMP_FLOAT64, choices);
    amp_scope_end(scope);
    while (byte + 1 < choices && uniform >= chances[byte])
        uniform -= chances[byte++];
    return byte;
}

/* The second half is for the controls that UTF-8 spells with two bytes. */
static bool is_control(int64_t before, int64_t byte)
{
    return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F ||
           (before == 0xC2 && byte >= 0x80 && byte < 0xA0);
}

/* Goes on from the end of a line. */
static void write_sample(const subject *self, char *sample)
{
    /* Each length of text asks for new sizes, which would pile up beside training's blocks. */
    amp_memory_empty_cache(self->settings->device);
    double uniforms[SAMPLE_BYTES] = {0};
    amp_tensor *noise = amp_empty(AMP_DIMS(SAMPLE_BYTES), AMP_FLOAT32, "cpu");
    amp_fill_uniform(noise, 0, 1, amp_generator_new((uint64_t)self->settings->seed));
    amp_tensor_read(noise, uniforms, AMP_FLOAT64, SAMPLE_BYTES);
    int64_t text[1 + SAMPLE_BYTES] = {'\n'};
    for (int i = 0; i < SAMPLE_BYTES && amp_error_code() == AMP_OK; i++) {
        text[i + 1] = draw_next_byte(self, text, i + 1, uniforms[i]);
        if (text[i + 1] != '\r') /* or each line of a CRLF text would end in '?' */
            *sample++ = (char)(is_control(text[i], text[i + 1]) ? '?' : text[i + 1]);
    }
}

evaluation evaluate(const run_settings *settings, amp_module *network, dataset *data,
                    const amp_autocast_options *autocast)
{
    subject self = {settings, network};
    evaluation found = {.accuracy = NAN, .validation_loss = NAN};
    amp_module_set_training(network, false);
    amp_no_grad_begin();
    amp_autocast_begin_with(settings->device, autocast);
    if (data->kind == DATA_EXAMPLES)
        found.accuracy = mean_score(&self, data, right_guesses);
    else
        found.validation_loss = mean_score(&self, data, summed_loss);
    if (data->kind == DATA_BYTES && ranks_is_first())
        write_sample(&self, found.sample);
    amp_autocast_end();
    amp_no_grad_end();
    return found;
}
