/* Models, LoRA and saved runs. tests/python/test_models.py holds them to transformers and PEFT. */
#include "core/fixture.h"
#include "support/folder.h"

#include <ampkit/train.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LENGTH_OF_ROW = 12, VOCABULARY = 48 };

#define SIZES                                                                                      \
    "'vocab_size': 48, 'hidden_size': 32, 'num_hidden_layers': 2, 'num_attention_heads': 4, "      \
    "'initializer_range': 0.2"
#define LLAMA_SIZES SIZES ", 'num_key_value_heads': 2, 'intermediate_size': 64"
#define LLAMA "'model_type': 'llama', 'tie_word_embeddings': true, " LLAMA_SIZES
#define GPT2 "'model_type': 'gpt2', 'n_positions': 12, " SIZES
#define MLP "'model_type': 'mlp', 'hidden_size': 5, 'num_features': 4, 'num_labels': 3"
#define CNN "'model_type': 'cnn', 'num_channels': 2, 'image_size': [8, 12], 'num_labels': 3"

static const char *const language_models[] = {
    LLAMA ", 'attention_bias': true, 'mlp_bias': true",
    "'model_type': 'mistral', 'sliding_window': 3, " LLAMA_SIZES,
    "'model_type': 'qwen2', 'use_sliding_window': true, 'sliding_window': 3, "
    "'max_window_layers': 1, " LLAMA_SIZES,
    "'model_type': 'qwen3', 'head_dim': 16, " LLAMA_SIZES, GPT2};

/* ---- Helpers, which need an open scope ---- */

/* The keys between braces, with ' for ". The next call replaces the text. */
static const char *json_of(const char *keys)
{
    static char json[1024];
    snprintf(json, sizeof json, "{%s}", keys);
    for (char *next = json; (next = strchr(next, '\''));)
        *next = '"';
    return json;
}

static void write_json(const char *path, const char *keys)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(json_of(keys), file);
    assert_int_equal(fclose(file), 0);
}

static amp_model *model_with(const char *keys, amp_model_options options)
{
    options.size = sizeof options;
    options.device = options.device ? options.device : "cpu";
    amp_manual_seed(1);
    amp_model *model = amp_model_new(amp_config_parse(json_of(keys)), &options);
    assert_ok(amp_module_set_training(amp_model_module(model), false));
    return model;
}

static amp_model *model_of(const char *keys)
{
    return model_with(keys, (amp_model_options){0});
}

static amp_config_info info_of(const amp_config *config)
{
    amp_config_info info;
    assert_ok(amp_config_get_info(config, &info, sizeof info));
    return info;
}

/* Tokens `first` to `end` of one row, in which a second example starts at `boundary` unless it is
 * 0. */
static amp_list *batch_on(const char *device, int64_t first, int64_t end, int64_t boundary)
{
    int64_t tokens[LENGTH_OF_ROW + 1], positions[LENGTH_OF_ROW];
    for (int64_t i = 0; i <= LENGTH_OF_ROW; i++)
        tokens[i] = (i * i * 7 + 3) % VOCABULARY;
    for (int64_t i = 0; i < LENGTH_OF_ROW; i++)
        positions[i] = i < boundary ? i : i - boundary;
    int64_t shape[] = {1, end - first};
    amp_list *batch = amp_list_new();
    amp_list_append(batch, "inputs", amp_from_data(tokens + first, shape, 2, AMP_INT64, device));
    amp_list_append(batch, "targets",
                    amp_from_data(tokens + first + 1, shape, 2, AMP_INT64, device));
    if (boundary)
        amp_list_append(batch, "positions", amp_from_data(positions, shape, 2, AMP_INT64, device));
    return batch;
}

static amp_list *packed_batch(void)
{
    return batch_on("cpu", 0, LENGTH_OF_ROW, 5);
}

static double loss_of(amp_model *model)
{
    double loss = amp_item(amp_model_loss(model, packed_batch()));
    assert_ok(amp_error_code());
    return loss;
}

static double largest_difference(amp_tensor *a, amp_tensor *b)
{
    return amp_item(amp_max(amp_abs(amp_sub(a, b))));
}

static int64_t count_elements(const amp_list *tensors)
{
    int64_t count = 0;
    for (int64_t i = 0; i < amp_list_count(tensors); i++)
        count += amp_tensor_numel(amp_list_tensor(tensors, i));
    return count;
}

static uint64_t gradients_of(amp_model *model, amp_tensor *loss)
{
    return fingerprint(amp_grad(loss, amp_model_state(model), NULL));
}

static uint64_t generator_position(void)
{
    uint64_t seed = 0, position = 0;
    assert_ok(amp_generator_get_state(amp_default_generator(), &seed, &position));
    return position;
}

static void save_run(const char *path, amp_model *model, const char *const *metadata)
{
    amp_training_state run;
    amp_training_state_init(&run, sizeof run);
    run.weights = amp_model_state(model);
    run.metadata = metadata ? metadata : amp_model_metadata(model);
    assert_ok(amp_training_state_save(path, &run, 0));
}

static void save_folder(const char *keys)
{
    mkdir("base", 0700);
    write_json("base/config.json", keys);
    assert_ok(
        amp_safetensors_save("base/model.safetensors", amp_model_state(model_of(keys)), NULL));
}

/* With adapters that are not zero. */
static amp_model *with_lora(amp_model *model, const char *targets, bool quantize)
{
    amp_lora_options options;
    amp_lora_options_init(&options, sizeof options);
    options.rank = 2;
    options.targets = targets;
    options.quantize_base = quantize;
    assert_ok(amp_model_add_lora(model, &options));
    const amp_list *state = amp_model_state(model);
    for (int64_t i = 0; i < amp_list_count(state); i++)
        if (strstr(amp_list_name(state, i), "lora_B"))
            amp_fill_normal(amp_detach(amp_list_tensor(state, i)), 0, 0.1, amp_default_generator());
    return model;
}

/* ---- Configurations ---- */

TEST(the_counts_from_the_sizes_are_those_of_the_model)
{
    const char *const classifiers[] = {MLP, MLP ", 'num_hidden_layers': 1", CNN};
    for (int i = 0; i < LENGTH(classifiers); i++) {
        amp_model *model = model_of(classifiers[i]);
        assert_int_equal(info_of(amp_model_config(model)).parameters,
                         count_elements(amp_model_state(model)));
    }
    for (int i = 0; i < LENGTH(language_models); i++) {
        save_folder(language_models[i]);
        amp_model *model = amp_model_from_pretrained("base", NULL);
        amp_config_info info = info_of(amp_model_config(model));
        assert_int_equal(info.parameters, count_elements(amp_model_state(model)));
        int64_t adapters = count_elements(amp_model_state(with_lora(model, NULL, true)));
        assert_int_equal(adapters, 2 * info.lora_parameters_per_rank);
        assert_int_equal(count_elements(amp_module_parameters(amp_model_module(model))),
                         info.parameters - info.linear_parameters + adapters);
    }
}

TEST(a_setting_that_is_unsound_or_not_built_is_refused_by_name)
{
    const amp_status unsupported = AMP_ERR_UNSUPPORTED, format = AMP_ERR_FORMAT;
    const struct {
        const char *keys;
        amp_status code;
        const char *message;
    } cases[] = {
        {"", unsupported, "\"model_type\" is absent"},
        {"'model_type': 'gemma'", unsupported, "\"gemma\", and ampkit has only gpt2, llama"},
        {LLAMA ", 'rope_scaling': {'type': 'yarn'}", unsupported, "\"type\" is \"yarn\""},
        {LLAMA ", 'rope_parameters': {'rope_type': 'dynamic'}", unsupported, "\"dynamic\""},
        {LLAMA ", 'rope_parameters': {'full_attention': {'a': 1}}", unsupported, "full_attention"},
        {LLAMA ", 'rope_scaling': {'type': 'linear'}", format, "\"factor\" is missing"},
        {LLAMA ", 'rope_scaling': 2", format, "\"rope_scaling\": is no JSON object"},
        {LLAMA ", 'partial_rotary_factor': 0.5", unsupported, "partial_rotary_factor"},
        {LLAMA ", 'rope_interleaved': true", unsupported, "rope_interleaved"},
        {LLAMA ", 'quantization_config': {'bits': 4}", unsupported, "quantization_config"},
        {LLAMA ", 'hidden_act': 'gelu'", unsupported, "\"hidden_act\" is \"gelu\""},
        {LLAMA ", 'architectures': ['LlamaForTokenClassification']", unsupported, "TokenClass"},
        {LLAMA ", 'is_causal': false", unsupported, "is_causal"},
        {LLAMA ", 'head_dim': 7", format, "must be even"},
        {LLAMA ", 'num_key_value_heads': 3", format, "does not divide its 4 heads"},
        {LLAMA ", 'pad_token_id': 48", format, "pad_token_id"},
        {LLAMA ", 'mlp_bias': 'no'", format, "true or false"},
        {LLAMA ", 'hidden_size': '32'", format, "without quotes"},
        {LLAMA ", 'num_hidden_layers': 1000000000", format, "from 1 to 10000,"},
        {LLAMA ", 'hidden_size': 2e9, 'vocab_size': 2e9, 'head_dim': 8", AMP_ERR_SHAPE,
         "no memory"},
        {"'model_type': 'qwen3', 'layer_types': ['full_attention']", format, "must list 32"},
        {"'model_type': 'qwen2', 'num_hidden_layers': 1, 'layer_types': ['linear_attention']",
         unsupported, "linear_attention"},
        {GPT2 ", 'add_cross_attention': true", unsupported, "add_cross_attention"},
        {GPT2 ", 'resid_pdrop': 2", format, "resid_pdrop"},
        {"'model_type': 'mlp'", format, "\"num_features\" is missing"},
        {CNN ", 'image_size': [2, 8]", format, "image_size"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        assert_fails_null(amp_config_parse(json_of(cases[i].keys)), cases[i].code,
                          cases[i].message);
    amp_config *huge = amp_config_parse(json_of("'model_type': 'llama', 'vocab_size': 2e9"));
    assert_fails_null(amp_model_new(huge, NULL), AMP_ERR_MEMORY, "the model's weights take");
}

/* ---- Running ---- */

TEST(classifiers_start_as_the_librarys_layers_do)
{
    uint64_t ours = fingerprint(amp_model_state(model_of(CNN)));
    amp_manual_seed(1);
    amp_module *layers[4];
    layers[0] = amp_nn_conv2d(2, 32, 3, 3, true, NULL);
    layers[1] = amp_nn_conv2d(32, 64, 3, 3, true, NULL);
    layers[2] = amp_nn_linear(384, 128, true);
    layers[3] = amp_nn_linear(128, 3, true);
    assert_int_equal(ours, fingerprint(amp_module_parameters(amp_nn_sequential(layers, 4))));
}

TEST(a_classifiers_loss_is_that_of_its_task)
{
    amp_list *batch = amp_list_new();
    amp_tensor *x = amp_randn(AMP_DIMS(2, 4), AMP_FLOAT32, "cpu");
    amp_list_append(batch, "inputs", x);
    amp_model *model = model_of(MLP ", 'problem_type': 'regression'");
    assert_fails_null(amp_model_loss(model, batch), AMP_ERR_ARGUMENT, "no \"targets\"");
    amp_list_append(batch, "targets", amp_zeros(AMP_DIMS(2, 3), AMP_FLOAT32, "cpu"));
    amp_tensor *y = amp_forward(amp_model_module(model), x);
    assert_near(amp_item(amp_model_loss(model, batch)), amp_item(amp_mean(amp_mul(y, y))), 1e-6);

    amp_tensor *labels = vector("cpu", AMP_INT64, VALUES(2, 0));
    batch = amp_list_new();
    amp_list_append(batch, "inputs", x);
    amp_list_append(batch, "targets", labels);
    double expected = amp_item(amp_cross_entropy(y, labels));
    assert_near(amp_item(amp_model_loss(model_of(MLP), batch)), expected, 0);
    model = model_with(MLP, (amp_model_options){.dtype = AMP_BFLOAT16});
    assert_near(amp_item(amp_model_loss(model, batch)), expected, 0.02);
    assert_fails(amp_model_add_lora(model, NULL), AMP_ERR_UNSUPPORTED, "language models");
}

DEVICE_TEST(packed_examples_give_the_logits_of_separate_ones)
{
    for (int i = 0; i < LENGTH(language_models); i++) {
        amp_model *model = model_with(language_models[i], (amp_model_options){.device = device});
        amp_tensor *parts[] = {amp_model_forward(model, batch_on(device, 0, 5, 0)),
                               amp_forward(amp_model_module(model),
                                           amp_list_find(batch_on(device, 5, 12, 0), "inputs"))};
        amp_list *batch = batch_on(device, 0, 12, 5);
        amp_tensor *packed = amp_model_forward(model, batch);
        assert_near(largest_difference(packed, amp_cat(parts, 2, 1)), 0, 1e-4);
        assert_true(
            largest_difference(packed, amp_model_forward(model, batch_on(device, 0, 12, 0))) > 0.1);
        amp_tensor *unfused =
            amp_cross_entropy(amp_reshape(packed, AMP_DIMS(-1, VOCABULARY)),
                              amp_reshape(amp_list_find(batch, "targets"), AMP_DIMS(-1)));
        assert_near(amp_item(amp_model_loss(model, batch)), amp_item(unfused), 1e-5);
    }
}

TEST(tokens_that_do_not_fit_are_refused)
{
    amp_module *llama = amp_model_module(model_of(LLAMA)), *gpt = amp_model_module(model_of(GPT2));
    amp_tensor *row = amp_zeros(AMP_DIMS(1, 13), AMP_INT64, "cpu");
    assert_fails_null(amp_forward(gpt, row), AMP_ERR_SHAPE, "more than the model's 12 positions");
    assert_fails_null(amp_forward_with(llama, row, packed_batch()), AMP_ERR_SHAPE, "\"positions\"");
    assert_fails_null(amp_forward(llama, amp_reshape(row, AMP_DIMS(-1))), AMP_ERR_SHAPE,
                      "[rows, length]");
    assert_fails_null(amp_forward(llama, amp_add(row, amp_scalar_int(48))), AMP_ERR_INDEX, "48");
}

static amp_status loss_function(amp_context *context, amp_tensor *const *inputs, int32_t count,
                                void *model)
{
    static const char *const names[] = {"inputs", "targets", "positions"};
    amp_scope scope = amp_scope_begin();
    amp_list *batch = amp_list_new();
    for (int32_t i = 0; i < count && i < LENGTH(names); i++)
        amp_list_append(batch, names[i], inputs[i]);
    amp_context_return(context, amp_model_loss(model, batch));
    return amp_scope_end(scope);
}

TEST(checkpoints_and_graphs_give_the_same_gradients_with_dropout)
{
    for (int i = 0; i < LENGTH(language_models); i++) {
        uint64_t expected = 0;
        for (int way = 0; way < 3; way++) {
            amp_model *model = model_with(language_models[i],
                                          (amp_model_options){.checkpoint_activations = way == 1});
            amp_module_set_training(amp_model_module(model), true);
            amp_function function = {.size = sizeof function,
                                     .name = "loss",
                                     .forward = loss_function,
                                     .user_data = model};
            amp_graph *graph = amp_compile(&function, NULL);
            amp_list *batch = packed_batch();
            amp_tensor *inputs[] = {amp_list_tensor(batch, 0), amp_list_tensor(batch, 1),
                                    amp_list_tensor(batch, 2)};
            amp_autocast_begin("cpu", AMP_BFLOAT16);
            amp_tensor *loss = way == 2 ? amp_list_tensor(amp_graph_call(graph, inputs, 3), 0)
                                        : amp_model_loss(model, batch);
            amp_autocast_end();
            uint64_t gradients = gradients_of(model, loss);
            expected = way == 0 ? gradients : expected;
            assert_int_equal(gradients, expected);
        }
    }
}

TEST(each_dropout_acts_only_in_training)
{
#define NO_DROPOUT GPT2 ", 'resid_pdrop': 0, 'embd_pdrop': 0, 'attn_pdrop': 0"
    const char *const configs[] = {
        NO_DROPOUT, NO_DROPOUT ", 'resid_pdrop': 0.5", NO_DROPOUT ", 'embd_pdrop': 0.5",
        NO_DROPOUT ", 'attn_pdrop': 0.5", LLAMA ", 'attention_dropout': 0.5"};
    for (int i = 0; i < LENGTH(configs); i++) {
        amp_model *model = model_of(configs[i]);
        double evaluated = loss_of(model);
        assert_near(loss_of(model), evaluated, 0);
        amp_module_set_training(amp_model_module(model), true);
        assert_int_equal(loss_of(model) != evaluated, i > 0);
    }
}

static void check_trains_in(const char *keys, amp_dtype weights, amp_dtype autocast,
                            const char *recipe, int lora)
{
    amp_scope scope = amp_scope_begin();
    amp_model *reference = model_of(keys);
    double expected = loss_of(lora ? with_lora(reference, NULL, false) : reference);
    amp_model *model = model_with(keys, (amp_model_options){.dtype = weights});
    if (lora)
        with_lora(model, NULL, lora == 2);
    if (recipe)
        assert_ok(amp_recipe_convert(amp_model_module(model), recipe, NULL, NULL));
    if (autocast != AMP_DTYPE_DEFAULT)
        amp_autocast_begin("cpu", autocast);
    amp_tensor *loss = amp_model_loss(model, packed_batch());
    assert_ok(amp_backward(loss));
    assert_dtype(loss, AMP_FLOAT32);
    assert_near(amp_item(loss), expected, expected * (recipe ? 0.1 : 0.02));
    const amp_list *all = amp_module_parameters(amp_model_module(model));
    for (int64_t i = 0; i < amp_list_count(all); i++) {
        amp_tensor *grad = amp_get_grad(amp_list_tensor(all, i));
        assert_int_equal(amp_is_none(grad), lora && !strstr(amp_list_name(all, i), "lora_"));
        assert_true(amp_is_none(grad) || isfinite(amp_item(amp_sum(grad))));
    }
    assert_ok(amp_scope_end(scope));
}

TEST(every_dtype_autocast_and_recipe_trains_in_full_and_with_lora)
{
    const amp_dtype dtypes[] = {AMP_DTYPE_DEFAULT, AMP_BFLOAT16, AMP_FLOAT16};
    for (int m = 3; m < LENGTH(language_models); m++) {
        for (int lora = 0; lora < 3; lora++) {
            for (int i = 0; i < 6; i++)
                check_trains_in(language_models[m], dtypes[i / 3], dtypes[i % 3], NULL, lora);
            for (int32_t r = 0; amp_recipe_name(r); r++)
                check_trains_in(language_models[m], dtypes[r % 2], AMP_BFLOAT16, amp_recipe_name(r),
                                lora);
        }
    }
}

TEST(the_audit_sees_the_blocks_and_the_head)
{
    amp_tensor *tokens = amp_list_find(packed_batch(), "inputs");
    const char *json =
        amp_audit_json(amp_audit_run(amp_model_module(model_of(LLAMA)), &tokens, 1, NULL));
    assert_ok(amp_error_code());
    assert_non_null(strstr(json, "\"layers.1.self_attn.q_proj\""));
    assert_non_null(strstr(json, "\"lm_head\""));
}

/* ---- LoRA ---- */

TEST(new_adapters_change_nothing_and_bad_options_add_none)
{
    amp_model *model = model_of(LLAMA);
    double before = loss_of(model);
    amp_lora_options options;
    amp_lora_options_init(&options, sizeof options);
    options.targets = "q_proj, proj";
    assert_fails(amp_model_add_lora(model, &options), AMP_ERR_ARGUMENT, "target 'proj'");
    options.targets = ",";
    assert_fails(amp_model_add_lora(model, &options), AMP_ERR_ARGUMENT, "name no layer");
    options.targets = "q_proj,1.mlp.up_proj";
    options.rank = 0;
    assert_fails(amp_model_add_lora(model, &options), AMP_ERR_ARGUMENT, "rank");
    options.rank = 4;
    int64_t count = amp_list_count(amp_model_state(model));
    assert_ok(amp_model_add_lora(model, &options));
    assert_int_equal(amp_list_count(amp_model_state(model)), count + 6);
    assert_near(loss_of(model), before, 0);
    assert_fails(amp_model_add_lora(model, NULL), AMP_ERR_STATE, "already");
}

/* ---- Files ---- */

/* Saving what was loaded must give the same bytes, or a resumed run would differ. */
static void check_run_opens(amp_model *model)
{
    save_run("run", model, NULL);
    uint64_t position = generator_position();
    amp_model *loaded = amp_model_from_pretrained("run", NULL);
    assert_int_equal(generator_position(), position);
    assert_near(loss_of(loaded), loss_of(model), 0);
    save_run("again", loaded, NULL);
    assert_true(same_bytes("run", "again"));
}

TEST(a_saved_run_rebuilds_its_model)
{
    for (int i = 0; i < LENGTH(language_models); i++) {
        save_folder(language_models[i]);
        write_json("base/generation_config.json", "'eos_token_id': [1, 2]");
        check_run_opens(amp_model_from_pretrained("base", NULL));
        check_run_opens(with_lora(amp_model_from_pretrained("base", NULL), NULL, i % 2));
        assert_int_equal(info_of(amp_config_load("run", NULL)).lora_rank, 2);
        check_run_opens(with_lora(model_of(language_models[i]), NULL, i % 2));
    }
}

TEST(a_lora_run_holds_only_adapters_and_refuses_a_changed_base)
{
    save_folder(LLAMA);
    amp_model *model =
        with_lora(amp_model_from_pretrained("base", NULL), "0.self_attn.v_proj", false);
    assert_int_equal(amp_list_count(amp_model_state(model)), 2);
    check_run_opens(model);

    amp_model *edited = amp_model_from_pretrained("base", NULL);
    amp_fill(amp_detach(amp_module_parameter(amp_model_module(edited), "norm.weight")), 2);
    assert_ok(amp_safetensors_save("base/model.safetensors", amp_model_state(edited), NULL));
    assert_fails_null(amp_model_from_pretrained("run", NULL), AMP_ERR_FORMAT,
                      "/base, has other weights");
    assert_int_equal(rename("base", "moved"), 0);
    assert_fails_null(amp_model_from_pretrained("run", NULL), AMP_ERR_IO, "run: its base model: /");
    /* Weights that changed after they were loaded are saved with the adapters. */
    check_run_opens(with_lora(edited, NULL, false));
}

TEST(runs_that_have_only_the_programs_flags_open)
{
    amp_model *model =
        amp_model_from_pretrained(TESTS_FOLDER "/io/version-1-run.safetensors", NULL);
    amp_config_info info = info_of(amp_model_config(model));
    assert_string_equal(info.model_type, "gpt2");
    assert_int_equal(info.vocabulary, 256);
    assert_int_equal(info.positions, 4);
    amp_list *batch = batch_on("cpu", 0, 4, 0);
    double evaluated = amp_item(amp_model_loss(model, batch));
    amp_module_set_training(amp_model_module(model), true);
    assert_near(amp_item(amp_model_loss(model, batch)), evaluated, 0);

    const char *const runs[][2] = {{"mlp", MLP},
                                   {"mlp", MLP ", 'num_hidden_layers': 1"},
                                   {"cnn", CNN},
                                   {"recipe", MLP ", 'problem_type': 'regression'"}};
    for (int i = 0; i < LENGTH(runs); i++) {
        model = model_of(runs[i][1]);
        save_run("run", model, (const char *const[]){"train.model", runs[i][0], NULL});
        uint64_t position = generator_position();
        amp_model *loaded = amp_model_from_pretrained("run", NULL);
        assert_int_equal(generator_position(), position);
        assert_int_equal(fingerprint(amp_model_state(loaded)), fingerprint(amp_model_state(model)));
        assert_int_equal(info_of(amp_model_config(loaded)).task,
                         info_of(amp_model_config(model)).task);
    }
}

/* That run took four steps from seed 0, each of which moved a weight by about 6e-4 at most. */
TEST(a_seed_gives_gpt2_the_weights_that_the_first_release_did)
{
    amp_model *run = amp_model_from_pretrained(TESTS_FOLDER "/io/version-1-run.safetensors", NULL);
    amp_manual_seed(0);
    const amp_list *fresh = amp_model_state(amp_model_new(amp_model_config(run), NULL));
    const amp_list *trained = amp_model_state(run);
    assert_int_equal(amp_list_count(fresh), 16);
    for (int64_t i = 0; i < amp_list_count(fresh); i++)
        assert_near(largest_difference(amp_list_tensor(fresh, i), amp_list_tensor(trained, i)), 0,
                    2.5e-3);
}

TEST(bare_weights_load_whole_or_not_at_all)
{
    save_folder(LLAMA);
    assert_int_equal(remove("base/config.json"), 0);
    assert_fails_null(amp_config_load("base", NULL), AMP_ERR_STATE,
                      "base/config.json: cannot be opened");
    amp_model *model = model_of(LLAMA ", 'initializer_range': 0.1");
    uint64_t before = fingerprint(amp_model_state(model));
    amp_list *weights = amp_model_state(model_of(LLAMA));
    amp_list_append(weights, "lm_head.weight", amp_zeros(AMP_DIMS(48, 32), AMP_FLOAT32, "cpu"));
    amp_safetensors_save("untied", weights, NULL);
    assert_fails(amp_model_load_weights(model, "untied"), AMP_ERR_FORMAT, "the model ties them");
    assert_int_equal(fingerprint(amp_model_state(model)), before);
    assert_ok(amp_model_load_weights(model, "base"));
    assert_near(loss_of(model), loss_of(model_of(LLAMA)), 0);

    const char *const misfits[][2] = {
        {LLAMA ", 'num_hidden_layers': 1", "the model has no \"layers.1."},
        {LLAMA ", 'mlp_bias': true", "gate_proj.bias\" is missing"},
        {LLAMA ", 'vocab_size': 50", "has shape [48, 32], and the model's has [50, 32]"}};
    for (int i = 0; i < LENGTH(misfits); i++)
        assert_fails(amp_model_load_weights(model_of(misfits[i][0]), "base"), AMP_ERR_FORMAT,
                     misfits[i][1]);
}

TEST(a_tokenizer_that_cannot_be_read_fails_only_those_who_ask)
{
    save_folder(LLAMA);
    assert_ptr_equal(amp_model_tokenizer(amp_model_from_pretrained("base", NULL)),
                     amp_tokenizer_none());
    write_json("base/tokenizer.json", "broken");
    amp_model *model = amp_model_from_pretrained("base/model.safetensors", NULL);
    check_run_opens(model);
    assert_fails_null(amp_model_tokenizer(model), AMP_ERR_FORMAT, "tokenizer.json");

    write_json("base/tokenizer.json",
               "'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1}, 'merges': []}");
    check_run_opens(amp_model_from_pretrained("base", NULL));
    amp_tokenizer_info info;
    assert_ok(amp_tokenizer_get_info(amp_model_tokenizer(amp_model_from_pretrained("run", NULL)),
                                     &info, sizeof info));
    assert_int_equal(info.vocabulary, 2);
}

TEST(loading_holds_the_model_once)
{
    amp_scope scope = amp_scope_begin();
    save_folder(LLAMA ", 'num_hidden_layers': 8");
    assert_ok(amp_scope_end(scope));
    assert_ok(amp_memory_reset_peak("cpu"));
    amp_model *model = amp_model_from_pretrained("base", NULL);
    assert_non_null(model);
    amp_memory_stats memory = memory_of("cpu");
    assert_true(memory.peak_bytes_in_use <= memory.bytes_in_use + 64 * 32 * 4);
    amp_lora_options options;
    amp_lora_options_init(&options, sizeof options);
    options.rank = 1;
    options.quantize_base = true;
    assert_ok(amp_model_add_lora(model, &options));
    assert_true(memory_of("cpu").bytes_in_use < memory.bytes_in_use / 2);
    amp_release(model);
}

static int begin_in_folder(void **state)
{
    return enter_new_folder(state) || begin_scoped_test(state);
}

static int begin_unscoped_in_folder(void **state)
{
    return enter_new_folder(state) || begin_unscoped_test(state);
}

static int end_in_folder(void **state)
{
    return end_test(state) | leave_new_folder(state);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, begin_in_folder, end_in_folder)

int main(void)
{
    attach_test_devices();
    setenv("HF_HUB_OFFLINE", "1", 1);
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_counts_from_the_sizes_are_those_of_the_model),
        SCOPED(a_setting_that_is_unsound_or_not_built_is_refused_by_name),
        SCOPED(classifiers_start_as_the_librarys_layers_do),
        SCOPED(a_classifiers_loss_is_that_of_its_task),
        SCOPED_ON_EACH_DEVICE(packed_examples_give_the_logits_of_separate_ones),
        SCOPED(tokens_that_do_not_fit_are_refused),
        SCOPED(checkpoints_and_graphs_give_the_same_gradients_with_dropout),
        SCOPED(each_dropout_acts_only_in_training),
        SCOPED(every_dtype_autocast_and_recipe_trains_in_full_and_with_lora),
        SCOPED(the_audit_sees_the_blocks_and_the_head),
        SCOPED(new_adapters_change_nothing_and_bad_options_add_none),
        IN_FOLDER(a_saved_run_rebuilds_its_model),
        IN_FOLDER(a_lora_run_holds_only_adapters_and_refuses_a_changed_base),
        IN_FOLDER(runs_that_have_only_the_programs_flags_open),
        SCOPED(a_seed_gives_gpt2_the_weights_that_the_first_release_did),
        IN_FOLDER(bare_weights_load_whole_or_not_at_all),
        IN_FOLDER(a_tokenizer_that_cannot_be_read_fails_only_those_who_ask),
        cmocka_unit_test_setup_teardown(loading_holds_the_model_once, begin_unscoped_in_folder,
                                        end_in_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
