/* The KV cache and the sampler, from inside the library. */
#include "generate/sampler.h"
#include "models/kv_cache.h"
#include "support/check.h"
#include "support/devices.h"

#include <math.h>

enum { VOCABULARY = 40, TOKENS = 200 };

#define SIZES                                                                                      \
    "\"num_hidden_layers\": 2, \"hidden_size\": 32, \"num_attention_heads\": 4, "                  \
    "\"vocab_size\": 40, \"max_position_embeddings\": 200, \"initializer_range\": 0.2"
#define GROUPED SIZES ", \"intermediate_size\": 32, \"num_key_value_heads\": 2, \"head_dim\": 8"

static const char *const configs[] = {
    "{\"model_type\": \"gpt2\", " SIZES "}",
    "{\"model_type\": \"llama\", \"attention_dropout\": 0.5, " GROUPED "}",
    "{\"model_type\": \"mistral\", \"sliding_window\": 1, " GROUPED "}",
    "{\"model_type\": \"mistral\", \"sliding_window\": 7, " GROUPED "}",
    "{\"model_type\": \"qwen2\", \"use_sliding_window\": true, \"sliding_window\": 70, "
    "\"max_window_layers\": 1, " GROUPED "}",
    "{\"model_type\": \"qwen3\", " GROUPED "}",
};

static amp_model *random_model(const char *config, const char *device)
{
    amp_model_options options;
    amp_model_options_init(&options, sizeof options);
    options.device = device;
    options.checkpoint_activations = true;
    amp_manual_seed(1);
    return amp_model_new(amp_config_parse(config), &options);
}

/* The cached run is of a model that trains, and so shows that it drops nothing. */
static void check_cached_logits(amp_model *model, double tolerance)
{
    /* Single tokens and chunks, which make the cache grow at either. */
    static const int64_t chunks[] = {3, 1, 1, 9, 50, 1, 2, 1, 90, 1, 30, 1, 10};
    const char *device = amp_model_device(model);
    int64_t tokens[TOKENS];
    for (int i = 0; i < TOKENS; i++)
        tokens[i] = (i * i + i / 3) % VOCABULARY;
    amp_list *batch = amp_list_new();
    amp_list_append(batch, "inputs", amp_from_data(tokens, AMP_DIMS(1, TOKENS), AMP_INT64, device));
    amp_no_grad_begin();
    amp_module_set_training(amp_model_module(model), false);
    amp_tensor *all = amp_cast(amp_model_forward(model, batch), AMP_FLOAT32);
    amp_module_set_training(amp_model_module(model), true);
    double largest = amp_item(amp_max(amp_abs(all)));
    kv_cache cache = {0};
    for (int i = 0; i < LENGTH(chunks); i++) {
        amp_tensor *last = kv_cache_forward(&cache, amp_model_module(model), device,
                                            tokens + cache.length, chunks[i]);
        assert_ok(amp_error_code());
        assert_int_equal(amp_tensor_numel(last), VOCABULARY);
        amp_tensor *gap = amp_sub(last, amp_narrow(all, 1, cache.length - 1, 1));
        assert_near(amp_item(amp_max(amp_abs(gap))), 0, tolerance * largest);
    }
    assert_int_equal(cache.length, TOKENS);
    kv_cache_clear(&cache);
    amp_no_grad_end();
}

/* Two layers have some 16 stages, and each sums up to 200 terms in another order. */
#define FLOAT_TOLERANCE (16 * sqrt(TOKENS) * FLOAT_ROUNDOFF)

TEST(cached_logits_are_the_uncached_ones)
{
    attach_test_devices();
    for (int i = 0; i < 2 * LENGTH(configs); i++) {
        amp_scope scope = amp_scope_begin();
        check_cached_logits(random_model(configs[i / 2], i % 2 ? "cuda" : "cpu"), FLOAT_TOLERANCE);
        assert_ok(amp_scope_end(scope));
    }
}

/* Each of those stages may round the other way. */
TEST(so_they_are_under_autocast)
{
    for (int i = 0; i < LENGTH(configs); i++) {
        amp_scope scope = amp_scope_begin();
        amp_model *model = random_model(configs[i], "cpu");
        amp_autocast_begin("cpu", AMP_FLOAT16);
        check_cached_logits(model, 16 * 0x1p-11);
        assert_ok(amp_scope_end(scope));
    }
}

TEST(and_with_adapters_on_any_base)
{
    for (int i = 0; i < 4; i++) {
        amp_scope scope = amp_scope_begin();
        amp_model *model = random_model(configs[i / 2 * 3], "cpu");
        amp_lora_options lora;
        amp_lora_options_init(&lora, sizeof lora);
        lora.rank = 2;
        lora.dropout = 0.5;
        lora.quantize_base = i % 2;
        assert_ok(amp_model_add_lora(model, &lora));
        amp_list *adapters = amp_model_state(model);
        for (int64_t j = 0; j < amp_list_count(adapters); j++)
            amp_fill_normal(amp_detach(amp_list_tensor(adapters, j)), 0, 0.2,
                            amp_default_generator());
        check_cached_logits(model, FLOAT_TOLERANCE);
        assert_ok(amp_scope_end(scope));
    }
}

/* ---- Sampling ---- */

enum { CHOICES = 7, DRAWS = 4000 };

/* Logarithms of these, moved so that they have both signs. */
static const double weights[CHOICES] = {2, 8, 0, 1, 4, 2, 3};

static void check_shares(double temperature, int64_t top_k, double top_p, const double *expected)
{
    float logits[CHOICES];
    double counts[CHOICES] = {0}, total = 0;
    for (int i = 0; i < CHOICES; i++) {
        logits[i] = (float)log(weights[i] / 2);
        total += expected[i];
    }
    amp_generate_options options = {.temperature = temperature, .top_k = top_k, .top_p = top_p};
    amp_scope scope = amp_scope_begin();
    amp_tensor *given = amp_from_data(logits, AMP_DIMS(CHOICES), AMP_FLOAT32, "cpu");
    sampler chooser;
    assert_ok(sampler_init(&chooser, &options, CHOICES));
    for (int i = 0; i < DRAWS; i++) {
        int64_t token;
        assert_ok(sampler_choose(&chooser, given, &token));
        counts[token]++;
    }
    sampler_free(&chooser);
    assert_ok(amp_scope_end(scope));
    for (int i = 0; i < CHOICES; i++) {
        double p = expected[i] / total;
        assert_near(counts[i], DRAWS * p, 4 * sqrt(DRAWS * p * (1 - p)));
    }
}

#define SHARES(...) ((const double[CHOICES]){__VA_ARGS__})

TEST(temperature_raises_the_probabilities_to_a_power)
{
    check_shares(1, 0, 1, weights);
    check_shares(0.5, 0, 1, SHARES(4, 64, 0, 1, 16, 4, 9));
    check_shares(0, 0, 1, SHARES(0, 1));
    check_shares(1e-320, 0, 1, SHARES(0, 1));
    check_shares(1e300, 0, 1, SHARES(1, 1, 0, 1, 1, 1, 1));
}

TEST(top_k_keeps_ties)
{
    check_shares(1, 1, 1, SHARES(0, 1));
    check_shares(1, 3, 1, SHARES(0, 8, 0, 0, 4, 0, 3));
    check_shares(1, 4, 1, SHARES(2, 8, 0, 0, 4, 2, 3));
    check_shares(1, 99, 1, weights);
}

TEST(top_p_keeps_the_fewest_that_reach_it)
{
    check_shares(1, 0, 0, SHARES(0, 1));
    check_shares(1, 0, 0.39, SHARES(0, 1));
    check_shares(1, 0, 0.41, SHARES(0, 8, 0, 0, 4));
    check_shares(1, 0, 0.8, SHARES(2, 8, 0, 0, 4, 0, 3));
    check_shares(1, 0, 1 - 0x1p-53, weights);
    /* It comes after the other two. */
    check_shares(1, 3, 0.5, SHARES(0, 1));
    check_shares(0.5, 0, 0.6, SHARES(0, 1));
}

TEST(logits_that_are_not_finite_are_refused)
{
    static const float rows[][2] = {{1, NAN}, {NAN, 1}, {1, INFINITY}, {-INFINITY, -INFINITY}};
    amp_scope scope = amp_scope_begin();
    sampler chooser;
    assert_ok(sampler_init(&chooser, &(amp_generate_options){.top_p = 1}, 2));
    for (int i = 0; i < LENGTH(rows); i++) {
        amp_tensor *logits = amp_from_data(rows[i], AMP_DIMS(2), AMP_FLOAT32, "cpu");
        assert_fails(sampler_choose(&chooser, logits, &(int64_t){0}), AMP_ERR_STATE, "not finite");
    }
    sampler_free(&chooser);
    assert_ok(amp_scope_end(scope));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cached_logits_are_the_uncached_ones),
        cmocka_unit_test(so_they_are_under_autocast),
        cmocka_unit_test(and_with_adapters_on_any_base),
        cmocka_unit_test(temperature_raises_the_probabilities_to_a_power),
        cmocka_unit_test(top_k_keeps_ties),
        cmocka_unit_test(top_p_keeps_the_fewest_that_reach_it),
        cmocka_unit_test(logits_that_are_not_finite_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
