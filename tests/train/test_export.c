/* What an export writes and what it leaves alone. tests/python has transformers and PEFT load it.
 */
#include "support/check.h"
#include "support/folder.h"

#include <ampkit/train.h>

#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZES                                                                                      \
    "\"num_hidden_layers\": 2, \"hidden_size\": 32, \"num_attention_heads\": 2, "                  \
    "\"max_position_embeddings\": 16, \"vocab_size\": 256}"
#define LLAMA "{\"model_type\": \"llama\", \"intermediate_size\": 48, " SIZES
#define GPT2 "{\"model_type\": \"gpt2\", " SIZES
#define MLP                                                                                        \
    "{\"model_type\": \"mlp\", \"num_features\": 3, \"num_labels\": 2, "                           \
    "\"hidden_size\": 4, \"num_hidden_layers\": 1}"
#define WEIGHTS "/model.safetensors"
#define QUERY "layers.0.self_attn.q_proj"

enum { ADAPTER = 1, OVERWRITE = 2 };

static amp_scope scope;
static int warnings;

static void count_warning(amp_warning kind, const char *message, void *user_data)
{
    (void)kind, (void)message, (void)user_data;
    warnings++;
}

static int set_up(void **state)
{
    amp_set_warning_handler(count_warning, NULL);
    warnings = 0;
    scope = amp_scope_begin();
    return enter_new_folder(state);
}

static int tear_down(void **state)
{
    return (amp_scope_end(scope) != AMP_OK) | leave_new_folder(state);
}

static amp_model *new_model(const char *config)
{
    return amp_model_new(amp_config_parse(config), NULL);
}

static amp_status export_as(amp_model *model, const char *folder, int flags, amp_dtype dtype)
{
    amp_export_options options;
    amp_export_options_init(&options, sizeof options);
    options.adapter = flags & ADAPTER;
    options.overwrite = flags & OVERWRITE;
    options.dtype = dtype;
    return amp_model_export_with(model, folder, &options);
}

static amp_status export_to(amp_model *model, const char *folder, int flags)
{
    return export_as(model, folder, flags, AMP_DTYPE_DEFAULT);
}

static amp_tensor *parameter(amp_model *model, const char *name)
{
    return amp_detach(amp_module_parameter(amp_model_module(model), name));
}

/* The adapter of QUERY adds 2 * 4 * 1/8 * 1/4 to every element; the others add nothing. */
static amp_model *with_lora(amp_model *model, bool quantize_base)
{
    amp_lora_options options;
    amp_lora_options_init(&options, sizeof options);
    options.rank = 4;
    options.quantize_base = quantize_base;
    assert_ok(amp_model_add_lora(model, &options));
    assert_ok(amp_fill(parameter(model, QUERY ".lora_A.weight"), 0.125));
    assert_ok(amp_fill(parameter(model, QUERY ".lora_B.weight"), 0.25));
    return model;
}

static double distance(amp_tensor *a, amp_tensor *b)
{
    return amp_item(amp_max(amp_abs(amp_sub(a, b))));
}

static amp_tensor *stored_query(const char *folder)
{
    return amp_safetensors_read(amp_safetensors_open(folder), "model." QUERY ".weight", "cpu");
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static int entries_in(const char *folder)
{
    DIR *entries = opendir(folder);
    assert_non_null(entries);
    int count = -2; /* for "." and ".." */
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}

TEST(an_export_loads_as_the_same_model)
{
    static const char *const configs[] = {LLAMA, GPT2, MLP};
    for (int32_t i = 0; i < LENGTH(configs); i++) {
        amp_model *model = new_model(configs[i]);
        assert_ok(export_to(model, "made/on/the/way/", OVERWRITE));
        amp_list *ours = amp_model_state(model);
        amp_list *loaded = amp_model_state(amp_model_from_pretrained("made/on/the/way", NULL));
        assert_int_equal(amp_list_count(loaded), amp_list_count(ours));
        for (int64_t k = 0; k < amp_list_count(ours); k++)
            assert_near(distance(amp_list_tensor(ours, k), amp_list_tensor(loaded, k)), 0, 0);
    }
}

TEST(a_model_of_bytes_gets_a_tokenizer)
{
    assert_ok(amp_model_export(new_model(GPT2), "out"));
    const char text[] = "a \n\xC2\xAD\xE2\x82\xAC\x7F";
    amp_list *encoded =
        amp_tokenizer_encode(amp_tokenizer_open("out"), text, LENGTH(text) - 1, NULL);
    int64_t tokens[sizeof text - 1];
    assert_ok(amp_tensor_read(amp_list_find(encoded, "tokens"), tokens, AMP_INT64, LENGTH(tokens)));
    for (int32_t i = 0; i < LENGTH(tokens); i++)
        assert_int_equal(tokens[i], (unsigned char)text[i]);
}

TEST(integers_of_any_size_are_read_and_written)
{
    assert_ok(amp_model_export(new_model(GPT2), "base"));
    write_text("base/tokenizer_config.json",
               "{\"chat_template\": \"\\\"99999999999999999999\", \"least\": -9223372036854775808, "
               "\"model_max_length\": 1000000000000000019884624838656}");
    assert_ok(amp_model_export(amp_model_from_pretrained("base", NULL), "out"));
    const char *config = amp_tokenizer_config(amp_tokenizer_open("out"));
    assert_true(config && strstr(config, "99999999999999999999\"") && strstr(config, ": 1e30") &&
                strstr(config, "-9223372036854775808"));
}

TEST(an_adapter_is_merged_into_the_original_of_an_8_bit_base)
{
    assert_ok(amp_model_export(new_model(LLAMA), "base"));
    amp_tensor *expected = amp_add(stored_query("base"), amp_scalar(0.25));
    amp_model *models[] = {with_lora(amp_model_from_pretrained("base", NULL), false),
                           with_lora(amp_model_from_pretrained("base", NULL), true)};
    for (int32_t i = 0; i < LENGTH(models); i++) {
        assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
        assert_ok(export_to(models[i], "out", OVERWRITE));
        assert_ok(amp_autocast_end());
        assert_near(distance(stored_query("out"), expected), 0, 0);
    }
    assert_int_equal(warnings, 0);

    /* Weights are below 0.127, so half of an 8-bit step is below 5e-4. */
    assert_ok(export_to(new_model(LLAMA), "base", OVERWRITE));
    assert_ok(export_to(models[1], "out", OVERWRITE));
    assert_near(distance(stored_query("out"), expected), 0, 5e-4);
    assert_int_equal(warnings, 1);
    assert_ok(export_to(models[0], "adapter", ADAPTER));
    assert_int_equal(warnings, 2);
}

TEST(an_adapter_needs_its_base)
{
    amp_model *model = new_model(LLAMA);
    assert_fails(export_to(model, "out", ADAPTER), AMP_ERR_STATE, "no LoRA adapter");
    assert_ok(amp_model_export(model, "base"));
    assert_fails(export_to(with_lora(model, true), "out", ADAPTER), AMP_ERR_STATE, "no file holds");
    assert_false(exists("out"));
    assert_ok(amp_model_export(model, "merged"));

    model = with_lora(amp_model_from_pretrained("base", NULL), false);
    assert_ok(export_to(model, "base", ADAPTER));
    assert_ok(export_to(model, "./base/", ADAPTER | OVERWRITE));
    assert_ok(amp_model_export(amp_model_from_pretrained("base", NULL), "again"));
    assert_true(same_bytes("again" WEIGHTS, "merged" WEIGHTS));

    assert_ok(export_to(model, "merged", ADAPTER | OVERWRITE));
    assert_false(exists("merged" WEIGHTS) || exists("merged/config.json"));
}

TEST(only_overwrite_replaces_and_then_nothing_stale_stays)
{
    static const char *const stale[] = {"out/model.safetensors.index.json",
                                        "out/model-00001-of-00002.safetensors",
                                        "out/pytorch_model.bin",
                                        "out/adapter_config.json",
                                        "out/special_tokens_map.json",
                                        "out/chat_template.jinja"};
    amp_model *model = new_model(LLAMA);
    mkdir("out", 0777);
    write_text("out/run.safetensors", "the user's");
    assert_ok(amp_export_check("out", NULL));
    for (int32_t i = 0; i < LENGTH(stale); i++) {
        write_text(stale[i], "old");
        assert_fails(amp_export_check("out", NULL), AMP_ERR_STATE, "overwrite");
        assert_fails(amp_model_export(model, "out/"), AMP_ERR_STATE, "overwrite");
        assert_int_equal(entries_in("out"), i + 2);
    }
    write_text("blob", "cached");
    write_text("copy", "cached");
    assert_int_equal(symlink("../blob", "out" WEIGHTS), 0);
    assert_int_equal(symlink("../absent", "out/config.json"), 0);
    assert_ok(export_to(model, "out", OVERWRITE));
    assert_true(same_bytes("blob", "copy") && exists("out/run.safetensors") && !exists("absent"));
    assert_int_equal(entries_in("out"), 6);
}

TEST(bad_places_are_refused)
{
    write_text("file", "text");
    assert_fails(amp_export_check("file", NULL), AMP_ERR_IO, "not a folder");
    assert_fails(amp_export_check("file/out", NULL), AMP_ERR_IO, "not a folder");
    assert_fails(amp_export_check("", NULL), AMP_ERR_ARGUMENT, "name");
    assert_ok(amp_export_check("new/out", NULL));
    assert_false(exists("new"));
    mkdir("models--a", 0777);
    mkdir("models--a/snapshots", 0777);
    mkdir("models--a/snapshots/1", 0777);
    assert_fails(amp_export_check("models--a/snapshots/1", NULL), AMP_ERR_ARGUMENT, "cache");
    mkdir("config.json", 0777);
    assert_fails(export_to(new_model(GPT2), ".", OVERWRITE), AMP_ERR_IO, "not a regular file");
    assert_fails(export_as(new_model(GPT2), "out", 0, AMP_INT64), AMP_ERR_DTYPE, "float32");
}

TEST(a_failure_leaves_the_old_export)
{
    amp_model *model = new_model(LLAMA);
    assert_ok(amp_model_export(model, "out"));
    assert_ok(amp_model_export(model, "copy"));

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, limit.rlim_max});
    amp_status status = export_to(new_model(GPT2), "out", OVERWRITE);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(status, AMP_ERR_IO, "cannot be written");

    assert_ok(amp_fill(parameter(model, "norm.weight"), -1e6));
    assert_fails(export_as(model, "out", OVERWRITE, AMP_FLOAT16), AMP_ERR_OVERFLOW, "too large");
    assert_ok(amp_fill(parameter(model, "norm.weight"), NAN));
    assert_fails(export_to(model, "out", OVERWRITE), AMP_ERR_OVERFLOW, "model.norm.weight");
    assert_fails(amp_model_export(model, "new"), AMP_ERR_OVERFLOW, "NaN");

    assert_false(exists("new"));
    assert_int_equal(entries_in("out"), entries_in("copy"));
    assert_true(same_bytes("out" WEIGHTS, "copy" WEIGHTS));
    assert_true(same_bytes("out/config.json", "copy/config.json"));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_export_loads_as_the_same_model),
        IN_FOLDER(a_model_of_bytes_gets_a_tokenizer),
        IN_FOLDER(integers_of_any_size_are_read_and_written),
        IN_FOLDER(an_adapter_is_merged_into_the_original_of_an_8_bit_base),
        IN_FOLDER(an_adapter_needs_its_base),
        IN_FOLDER(only_overwrite_replaces_and_then_nothing_stale_stays),
        IN_FOLDER(bad_places_are_refused),
        IN_FOLDER(a_failure_leaves_the_old_export),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
