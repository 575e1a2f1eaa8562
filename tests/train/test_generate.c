#include "support/check.h"

#include <ampkit/train.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TOKENS = 400 };

/* A new reference. `more` is JSON members, each with a comma after it. */
static amp_model *random_gpt(int vocabulary, int positions, const char *more)
{
    char json[400];
    snprintf(json, sizeof json,
             "{%s \"model_type\": \"gpt2\", \"n_layer\": 1, \"n_embd\": 16, \"n_head\": 2, "
             "\"vocab_size\": %d, \"n_positions\": %d, \"initializer_range\": 0.5}",
             more, vocabulary, positions);
    amp_manual_seed(2);
    amp_scope scope = amp_scope_begin();
    return amp_scope_return(scope, amp_model_new(amp_config_parse(json), NULL));
}

static amp_generate_options options_for(int64_t max_tokens, double temperature)
{
    amp_generate_options options;
    amp_generate_options_init(&options, sizeof options);
    options.precision = "fp32";
    options.max_tokens = max_tokens;
    options.temperature = temperature;
    return options;
}

/* Appends the new tokens to the `count` that are there, and returns how many there are then. */
static int64_t extend(amp_model *model, int64_t *tokens, int64_t count,
                      amp_generate_options options, const char *stop_reason)
{
    amp_scope scope = amp_scope_begin();
    amp_generation result;
    assert_ok(amp_generate_from_tokens(model, tokens, count, &options, &result, sizeof result));
    assert_string_equal(result.stop_reason, stop_reason);
    int64_t added = amp_tensor_numel(result.tokens);
    assert_true(added == 0 || result.tokens_per_second > 0);
    amp_tensor_read(result.tokens, tokens + count, AMP_INT64, added);
    assert_ok(amp_scope_end(scope));
    return count + added;
}

static int64_t likeliest_after(amp_model *model, const int64_t *tokens, int64_t count)
{
    amp_scope scope = amp_scope_begin();
    amp_list *batch = amp_list_new();
    amp_list_append(batch, "inputs", amp_from_data(tokens, AMP_DIMS(1, count), AMP_INT64, "cpu"));
    amp_module_set_training(amp_model_module(model), false);
    amp_tensor *last = amp_narrow(amp_model_forward(model, batch), 1, -1, 1);
    double token = amp_item(amp_argmax(last, -1, false));
    assert_ok(amp_scope_end(scope));
    return (int64_t)token;
}

TEST(a_long_prompt_goes_on_to_the_last_position)
{
    amp_model *model = random_gpt(300, 310, "");
    int64_t tokens[MAX_TOKENS];
    for (int i = 0; i < MAX_TOKENS; i++)
        tokens[i] = i * 7 % 300;
    assert_int_equal(extend(model, tokens, 300, options_for(99, 0), "positions"), 311);
    for (int i = 300; i < 311; i++)
        assert_int_equal(tokens[i], likeliest_after(model, tokens, i));
    assert_int_equal(extend(model, tokens, 310, options_for(0, 0), "max_tokens"), 310);
    amp_generation result;
    assert_fails(amp_generate_from_tokens(model, tokens, 311, NULL, &result, sizeof result),
                 AMP_ERR_SHAPE, "311 tokens, and the model only 310 positions");
    assert_true(!result.text && !result.tokens);
    amp_release(model);
}

TEST(a_model_of_bytes_slides_its_window)
{
    amp_model *model = random_gpt(256, 8, "");
    int64_t tokens[MAX_TOKENS] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3};
    for (int64_t prompt = 10; prompt > 0; prompt -= 7) {
        assert_int_equal(extend(model, tokens, prompt, options_for(20, 0), "max_tokens"),
                         prompt + 20);
        for (int64_t i = prompt, seen; seen = i < 8 ? i : 8, i < prompt + 20; i++)
            assert_int_equal(tokens[i], likeliest_after(model, tokens + i - seen, seen));
    }
    amp_release(model);
}

TEST(any_end_token_ends_the_text)
{
    int64_t free_run[MAX_TOKENS] = {5}, tokens[MAX_TOKENS] = {5};
    amp_generate_options options = options_for(9, 50);
    amp_model *model = random_gpt(256, 16, "");
    extend(model, free_run, 1, options, "max_tokens");
    amp_release(model);
    char ends[80];
    snprintf(ends, sizeof ends, "\"eos_token_id\": [%d, %d],", (int)free_run[7], (int)free_run[4]);
    model = random_gpt(256, 16, ends);
    assert_int_equal(extend(model, tokens, 1, options, "eos"), 5);
    assert_memory_equal(tokens, free_run, 5 * sizeof *tokens);
    amp_generation result;
    assert_ok(amp_generate(model, "\5", &options, &result, sizeof result));
    assert_int_equal(amp_text_size(result.text), 3);
    amp_release(result.text);
    amp_release(result.tokens);
    options.ignore_eos = true;
    assert_int_equal(extend(model, tokens, 1, options, "max_tokens"), 10);
    amp_release(model);
}

TEST(an_empty_prompt_is_the_first_token)
{
    static const struct {
        const char *keys;
        int64_t token;
    } cases[] = {{"\"bos_token_id\": 7, \"eos_token_id\": 8,", 7},
                 {"\"bos_token_id\": 50256, \"eos_token_id\": [8, 9],", 8},
                 {"", '\n'}};
    amp_generate_options options = options_for(12, 1);
    options.ignore_eos = true;
    for (int i = 0; i < LENGTH(cases); i++) {
        amp_model *model = random_gpt(256, 16, cases[i].keys);
        int64_t from_nothing[MAX_TOKENS], from_token[MAX_TOKENS] = {cases[i].token};
        extend(model, from_nothing, 0, options, "max_tokens");
        extend(model, from_token, 1, options, "max_tokens");
        assert_memory_equal(from_nothing, from_token + 1, 12 * sizeof(int64_t));
        amp_release(model);
    }
}

TEST(the_seed_alone_decides_and_nothing_else_changes)
{
    amp_scope scope = amp_scope_begin();
    amp_model *model = random_gpt(256, 32, "");
    uint64_t seed, before, after;
    amp_generator_get_state(amp_default_generator(), &seed, &before);
    amp_autocast_begin("cpu", AMP_FLOAT16);
    int64_t runs[3][MAX_TOKENS] = {0};
    amp_generate_options options = options_for(30, 2);
    options.precision = "bf16";
    for (int i = 0; i < 3; i++) {
        options.seed = i / 2;
        extend(model, runs[i], 1, options, "max_tokens");
    }
    assert_memory_equal(runs[0], runs[1], sizeof runs[0]);
    assert_memory_not_equal(runs[0], runs[2], sizeof runs[0]);
    amp_generator_get_state(amp_default_generator(), &seed, &after);
    assert_int_equal(before, after);
    assert_true(amp_module_is_training(amp_model_module(model)) && amp_is_grad_enabled());
    assert_true(amp_is_autocast_enabled("cpu") && amp_get_autocast_dtype("cpu") == AMP_FLOAT16);
    assert_ok(amp_autocast_end());
    assert_fails(amp_autocast_end(), AMP_ERR_STATE, "");
    assert_ok(amp_scope_end(scope));
}

typedef struct listener {
    char text[MAX_TOKENS];
    int64_t size, pieces, max_pieces;
    bool after_lead_byte;
} listener;

static bool hear(const char *piece, int64_t bytes, void *user_data)
{
    listener *self = user_data;
    assert_true(bytes > 0 && piece[bytes] == '\0');
    assert_false(self->after_lead_byte && (piece[0] & 0xC0) == 0x80);
    assert_true(amp_is_grad_enabled() && !amp_is_autocast_enabled("cpu"));
    amp_release(amp_scalar(1)); /* which a scope would release again */
    memcpy(self->text + self->size, piece, (size_t)bytes);
    self->size += bytes;
    self->after_lead_byte = (unsigned char)piece[bytes - 1] >= 0xC0;
    return ++self->pieces < self->max_pieces;
}

TEST(pieces_add_up_to_the_text_and_split_no_character)
{
    amp_model *model = random_gpt(256, 64, "");
    amp_generate_options options = options_for(60, 50);
    options.precision = NULL;
    options.on_text = hear;
    for (int64_t most = 3; most < 100; most += 90) {
        listener heard = {.max_pieces = most};
        options.user_data = &heard;
        amp_generation result;
        assert_ok(amp_generate(model, "caf\xC3\xA9", &options, &result, sizeof result));
        assert_int_equal(result.prompt_tokens, 5);
        assert_string_equal(result.stop_reason, most == 3 ? "callback" : "max_tokens");
        assert_true(most == 3 ? heard.pieces == 3 : heard.size == 60 && heard.pieces < 60);
        assert_memory_equal(heard.text, amp_text_data(result.text), (size_t)heard.size);
        amp_release(result.text);
        amp_release(result.tokens);
    }
    amp_release(model);
}

#define assert_refused(model, field, value, code, text)                                            \
    do {                                                                                           \
        amp_generate_options options = options_for(1, 1);                                          \
        options.field = value;                                                                     \
        assert_fails(amp_generate(model, "a", &options, &result, sizeof result), code, text);      \
    } while (0)

TEST(bad_requests_are_named)
{
    amp_generation result;
    amp_model *bytes = random_gpt(100, 8, ""), *words = random_gpt(300, 8, "");
    assert_refused(bytes, max_tokens, -1, AMP_ERR_ARGUMENT, "max_tokens is -1");
    assert_refused(bytes, temperature, -1, AMP_ERR_ARGUMENT, "temperature is -1");
    assert_refused(bytes, temperature, NAN, AMP_ERR_ARGUMENT, "temperature");
    assert_refused(bytes, top_k, -1, AMP_ERR_ARGUMENT, "top_k is -1");
    assert_refused(bytes, top_p, 1.5, AMP_ERR_ARGUMENT, "top_p is 1.5");
    assert_refused(bytes, precision, "fp7", AMP_ERR_ARGUMENT, "fp7");
    assert_refused(bytes, system, "Be brief.", AMP_ERR_ARGUMENT, "needs chat");
    assert_refused(bytes, chat, true, AMP_ERR_STATE, "no chat template");
    assert_refused(words, chat, false, AMP_ERR_STATE, "no tokenizer");
    assert_fails(amp_generate(bytes, "az", NULL, &result, sizeof result), AMP_ERR_INDEX,
                 "token 1 is 122");
    assert_fails(amp_generate(bytes, NULL, NULL, &result, sizeof result), AMP_ERR_ARGUMENT,
                 "prompt");
    assert_fails(amp_generate_from_tokens(words, NULL, 0, NULL, &result, sizeof result),
                 AMP_ERR_ARGUMENT, "the prompt is empty");
    amp_release(bytes);
    amp_release(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_prompt_goes_on_to_the_last_position),
        cmocka_unit_test(a_model_of_bytes_slides_its_window),
        cmocka_unit_test(any_end_token_ends_the_text),
        cmocka_unit_test(an_empty_prompt_is_the_first_token),
        cmocka_unit_test(the_seed_alone_decides_and_nothing_else_changes),
        cmocka_unit_test(pieces_add_up_to_the_text_and_split_no_character),
        cmocka_unit_test(bad_requests_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
