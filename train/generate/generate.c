/* The decoding loop. Each stage has a scope of its own, and none is open during the callback. */
#include "base/text.h"
#include "generate/prompt.h"
#include "generate/sampler.h"
#include "generate/stream.h"
#include "models/kv_cache.h"
#include "models/recipe.h"

#include <inttypes.h>

/* Of the prompt at a time: enough for fast matmuls, and few activations. */
enum { CHUNK_TOKENS = 256 };

static const amp_generate_options defaults = {
    .size = sizeof defaults, .max_tokens = 256, .top_p = 1};

void amp_generate_options_init(amp_generate_options *options, size_t size)
{
    WRITE_STRUCT(options, size, defaults);
}

typedef struct generation {
    amp_model *model;
    amp_generate_options options;
    amp_config_info info;
    amp_precision_info precision;
    model_recipe recipe;
    int64_t *tokens; /* the prompt's, and then the new ones */
    int64_t count, capacity;
    int64_t first_cached; /* the token at position 0 */
    int64_t sent_bytes;
    kv_cache cache;
    sampler sampler;
    text_stream stream;
    amp_generation result;
} generation;

/* ---- Preparing ---- */

static amp_status read_arguments(generation *g, const amp_generate_options *options)
{
    g->options = defaults;
    TRY(amp_options_read("generate", &g->options, sizeof g->options, options));
    TRY(amp_config_get_info(amp_model_config(g->model), &g->info, sizeof g->info));
    if (g->info.task != AMP_TASK_LANGUAGE_MODEL)
        return FAIL(AMP_ERR_UNSUPPORTED, "generate: \"%s\" is no language model",
                    g->info.model_type);
    if (g->options.max_tokens < 0)
        return FAIL(AMP_ERR_ARGUMENT, "generate: max_tokens is %" PRId64 "; it must be 0 or more",
                    g->options.max_tokens);
    if (g->options.system && !g->options.chat)
        return FAIL(AMP_ERR_ARGUMENT, "generate: a system message needs chat");
    TRY(amp_precision_get_info(g->options.precision, amp_model_device(g->model), &g->precision,
                               sizeof g->precision));
    g->recipe.precision = &g->precision;
    return sampler_init(&g->sampler, &g->options, g->info.vocabulary);
}

static amp_status check_prompt(const generation *g)
{
    if (g->count > g->info.positions && !model_reads_bytes(g->model))
        return FAIL(AMP_ERR_SHAPE,
                    "generate: the prompt has %" PRId64 " tokens, and the model only %" PRId64
                    " positions",
                    g->count, g->info.positions);
    for (int64_t i = 0; i < g->count; i++)
        if (g->tokens[i] < 0 || g->tokens[i] >= g->info.vocabulary)
            return FAIL(AMP_ERR_INDEX,
                        "generate: the prompt's token %" PRId64 " is %" PRId64
                        ", outside the model's vocabulary of %" PRId64,
                        i, g->tokens[i], g->info.vocabulary);
    return AMP_OK;
}

static amp_status take_prompt(generation *g, const amp_tensor *tokens)
{
    TRY(CHECK_HANDLE(tokens));
    g->count = amp_tensor_numel(tokens);
    TRY(RESERVE(g->tokens, g->capacity, g->count + 1));
    TRY(amp_tensor_read(tokens, g->tokens, AMP_INT64, g->count));
    if (g->count == 0) {
        g->tokens[g->count++] = first_token(g->model);
        if (g->tokens[0] < 0)
            return FAIL(
                AMP_ERR_ARGUMENT,
                "generate: the prompt is empty, and the model names no token to start from");
    }
    TRY(check_prompt(g));
    g->result.prompt_tokens = g->count;
    /* An answer is a text of its own. */
    return stream_init(&g->stream, g->model, g->tokens, g->options.chat ? 0 : g->count);
}

/* ---- Decoding ---- */

static int64_t count_new(const generation *g)
{
    return g->count - g->result.prompt_tokens;
}

static int64_t count_unseen(const generation *g)
{
    return g->count - g->first_cached - g->cache.length;
}

/* The logits after the next chunk of the tokens that the cache lacks. */
static amp_tensor *run_chunk(generation *g)
{
    const char *device = amp_model_device(g->model);
    amp_no_grad_begin();
    precision_begin(&g->precision, device);
    return kv_cache_forward(&g->cache, amp_model_module(g->model), device,
                            g->tokens + g->count - count_unseen(g),
                            min_int(CHUNK_TOKENS, count_unseen(g)));
}

static amp_status add_token(generation *g, amp_tensor *logits)
{
    int64_t token;
    TRY(sampler_choose(&g->sampler, logits, &token));
    TRY(RESERVE(g->tokens, g->capacity, g->count + 1));
    g->tokens[g->count++] = token;
    if (g->options.ignore_eos || !is_end_token(g->model, token))
        return stream_push(&g->stream, token);
    g->result.stop_reason = "eos";
    return AMP_OK;
}

static amp_status step(generation *g)
{
    TRY(recipe_begin(g->model, &g->recipe));
    /* When a window slides, every token's position changes, and so do its keys and values. */
    if (g->count - g->first_cached > g->info.positions) {
        g->first_cached = g->count - g->info.positions;
        kv_cache_clear(&g->cache);
    }
    for (int64_t before = g->count; g->count == before;) {
        amp_scope scope = amp_scope_begin();
        amp_tensor *logits = run_chunk(g);
        if (count_unseen(g) == 0)
            add_token(g, logits);
        TRY(amp_scope_end(scope));
    }
    return AMP_OK;
}

/* False if the caller wants no more. A piece ends with a NUL while the callback has it. */
static bool send_text(generation *g)
{
    int64_t start = g->sent_bytes, end = g->stream.whole;
    if (!g->options.on_text || end <= start)
        return true;
    char *data = g->stream.text->data, next = data[end];
    data[end] = '\0';
    bool wants_more = g->options.on_text(data + start, end - start, g->options.user_data);
    data[end] = next;
    g->sent_bytes = end;
    g->options.on_text = wants_more ? g->options.on_text : NULL;
    return wants_more;
}

static const char *limit_reached(const generation *g)
{
    if (count_new(g) >= g->options.max_tokens)
        return "max_tokens";
    return g->count > g->info.positions && !model_reads_bytes(g->model) ? "positions" : NULL;
}

static amp_status decode(generation *g)
{
    amp_generation *result = &g->result;
    double start = seconds_now();
    result->stop_reason = limit_reached(g);
    while (!result->stop_reason) {
        TRY(step(g));
        double elapsed = seconds_now() - start;
        result->prompt_seconds = count_new(g) == 1 ? elapsed : result->prompt_seconds;
        result->decode_seconds = elapsed - result->prompt_seconds;
        if (!result->stop_reason)
            result->stop_reason = send_text(g) ? limit_reached(g) : "callback";
    }
    if (count_new(g) > 1)
        result->tokens_per_second = (double)(count_new(g) - 1) / result->decode_seconds;
    else if (count_new(g) == 1)
        result->tokens_per_second = 1 / result->prompt_seconds;
    return AMP_OK;
}

/* Autocast keeps its casts of the weights while a region is open. This one changes nothing else. */
static amp_status decode_keeping_casts(generation *g)
{
    amp_scope scope = amp_scope_begin();
    amp_autocast_state *state = amp_retain(amp_autocast_capture(NULL));
    amp_status status = amp_scope_end(scope);
    if (status == AMP_OK)
        status = amp_autocast_begin_from(state);
    if (status == AMP_OK) {
        status = decode(g);
        amp_autocast_end();
    }
    amp_release(state);
    return status;
}

/* ---- Finishing ---- */

static void *new_reference(void *handle)
{
    return amp_scope_return(amp_scope_begin(), handle);
}

static amp_status finish(generation *g, amp_generation *result, size_t size)
{
    int64_t count = count_new(g);
    amp_scope scope = amp_scope_begin();
    stream_finish(&g->stream);
    amp_tensor *tokens =
        amp_retain(amp_from_data(g->tokens + g->count - count, &count, 1, AMP_INT64, "cpu"));
    amp_status status = amp_scope_end(scope);
    if (status == AMP_OK) {
        send_text(g);
        g->result.text = new_reference(g->stream.text);
        g->result.tokens = new_reference(tokens);
        status = g->result.text && g->result.tokens ? WRITE_STRUCT(result, size, g->result)
                                                    : last_error();
    }
    amp_release(tokens);
    return status;
}

/* `prepared` is the status of the scope in which the prompt was taken. */
static amp_status run(generation *g, amp_status prepared, amp_generation *result, size_t size)
{
    amp_status status = prepared == AMP_OK ? decode_keeping_casts(g) : prepared;
    if (status == AMP_OK)
        status = finish(g, result, size);
    recipe_end(g->model);
    kv_cache_clear(&g->cache);
    sampler_free(&g->sampler);
    stream_free(&g->stream);
    free(g->tokens);
    return status;
}

amp_status amp_generate(amp_model *model, const char *prompt, const amp_generate_options *options,
                        amp_generation *result, size_t size)
{
    generation g = {.model = model};
    TRY(WRITE_STRUCT(result, size, g.result));
    TRY(CHECK_HANDLE(model));
    TRY(CHECK_POINTER(prompt));
    amp_scope scope = amp_scope_begin();
    if (read_arguments(&g, options) == AMP_OK)
        take_prompt(&g, prompt_encode(model, prompt, &g.options));
    return run(&g, amp_scope_end(scope), result, size);
}

amp_status amp_generate_from_tokens(amp_model *model, const int64_t *tokens, int64_t count,
                                    const amp_generate_options *options, amp_generation *result,
                                    size_t size)
{
    generation g = {.model = model};
    TRY(WRITE_STRUCT(result, size, g.result));
    TRY(CHECK_HANDLE(model));
    if (count != 0)
        TRY(CHECK_POINTER(tokens));
    amp_scope scope = amp_scope_begin();
    amp_status status = read_arguments(&g, options);
    if (status == AMP_OK && g.options.chat)
        status = FAIL(AMP_ERR_ARGUMENT, "generate: chat takes a text, not tokens");
    if (status == AMP_OK)
        take_prompt(&g, amp_from_data(tokens, &count, 1, AMP_INT64, "cpu"));
    return run(&g, amp_scope_end(scope), result, size);
}
