/* A small Llama trains with the CPU's losses, and then generates the CPU's tokens. */
#include "gpu/twins.h"
#include "support/folder.h"
#include "train/small_tokenizer.h"

#include <math.h>
#include <string.h>

#define LLAMA                                                                                      \
    "{\"model_type\": \"llama\", \"num_hidden_layers\": 2, \"hidden_size\": 32, "                  \
    "\"num_attention_heads\": 4, \"num_key_value_heads\": 2, \"intermediate_size\": 48, "          \
    "\"vocab_size\": 267, \"max_position_embeddings\": 64}"

enum { STEPS = 6, NEW_TOKENS = 6 };

typedef struct outcome {
    double losses[STEPS];
    int64_t tokens[NEW_TOKENS];
} outcome;

/* Examples of several lengths, so that a row of a batch packs more than one. */
static amp_dataset *packed_examples(void)
{
    FILE *file = fopen("data.jsonl", "w");
    assert_non_null(file);
    for (int i = 0; i < 16; i++)
        fprintf(file, "{\"text\": \"%.*s\"}\n", 6 + i % 5 * 2, "xyzxyzxyzxyzxyz");
    assert_int_equal(fclose(file), 0);
    amp_dataset_options options;
    amp_dataset_options_init(&options, sizeof options);
    options.context = 36;
    return amp_dataset_open("data.jsonl", small_tokenizer(), &options);
}

static void train(amp_model *model, const char *precision, double *losses)
{
    amp_trainer_options options;
    amp_trainer_options_init(&options, sizeof options);
    options.precision = precision;
    options.steps = STEPS;
    options.lr = 1e-2;
    amp_trainer *trainer = amp_trainer_new(model, packed_examples(), &options);
    amp_trainer_result result;
    assert_ok(amp_trainer_run(trainer));
    assert_ok(amp_trainer_get_result(trainer, &result, sizeof result));
    memcpy(losses, result.losses, STEPS * sizeof *losses);
}

static void generate(amp_model *model, int64_t *tokens)
{
    amp_generate_options options;
    amp_generate_options_init(&options, sizeof options);
    options.precision = "fp32";
    options.max_tokens = NEW_TOKENS;
    options.ignore_eos = true;
    const int64_t prompt[] = {BOS, 'x', 'y'};
    amp_generation result;
    assert_ok(amp_generate_from_tokens(model, prompt, 3, &options, &result, sizeof result));
    assert_ok(amp_tensor_read(result.tokens, tokens, AMP_INT64, NEW_TOKENS));
}

static outcome run_on(const char *device, const char *precision)
{
    amp_scope scope = amp_scope_begin();
    amp_model_options options;
    amp_model_options_init(&options, sizeof options);
    options.device = device;
    amp_manual_seed(1);
    amp_model *model = amp_model_new(amp_config_parse(LLAMA), &options);
    outcome made;
    train(model, precision, made.losses);
    generate(model, made.tokens);
    assert_ok(amp_scope_end(scope));
    return made;
}

/* Returns whether both generate the same tokens. */
static bool check_losses(const char *precision, double tolerance)
{
    assert_int_equal(enter_new_folder(NULL), 0);
    outcome expected = run_on("cpu", precision), actual = run_on(gpu_name, precision);
    assert_int_equal(leave_new_folder(NULL), 0);
    double worst = 0;
    for (int step = 0; step < STEPS; step++) {
        assert_near(actual.losses[step], expected.losses[step], tolerance * expected.losses[step]);
        worst = fmax(worst, fabs(actual.losses[step] / expected.losses[step] - 1));
    }
    print_message("  off by at most %.1e; from %.3f to %.3f\n", worst, actual.losses[0],
                  actual.losses[STEPS - 1]);
    assert_true(actual.losses[STEPS - 1] < 0.8 * actual.losses[0]);
    return memcmp(actual.tokens, expected.tokens, sizeof actual.tokens) == 0;
}

/* The longest sum is over the vocabulary. */
TEST(in_fp32)
{
    assert_true(check_losses("fp32", SMALL_VOCABULARY * FLOAT_ROUNDOFF));
}

/* One rounding of the logits. That may tip a choice between two tokens. */
TEST(in_16_bits)
{
    check_losses("bf16", 0x1p-8);
    check_losses("fp16", 0x1p-11);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_fp32), cmocka_unit_test(in_16_bits)};
    return run_on_device(argc, argv, tests, LENGTH(tests));
}
