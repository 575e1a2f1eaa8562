/* Windows of a text or a token file, each with the next token at every position as its target. */
#include "data/dataset.h"
#include "data/tokens.h"
#include "failure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

/* The last tenth is held out, and validation reads up to so many batches from its start. */
enum { HELD_OUT_SHARE = 10, MAX_VALIDATION_BATCHES = 8 };

typedef struct text_data {
    dataset base;
    const run_settings *settings;
    token_array tokens; /* the run's scope owns their file */
    int64_t training_tokens;
    int64_t validation_length, validation_windows;
} text_data;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* ---- Loading ---- */

static bool load(text_data *self, const char *path)
{
    amp_file *file = amp_file_read(path, INT64_MAX);
    return file ? tokens_parse(&self->tokens, file, self->settings->data_format, path)
                : succeeded(amp_error_code());
}

static bool split(text_data *self)
{
    const run_settings *settings = self->settings;
    int64_t count = self->tokens.count, context = settings->context;
    if (count <= context)
        return FAIL("%s: has %" PRId64 " %s, and --context %" PRId64 " needs at least %" PRId64,
                    settings->data, count, self->tokens.width == 1 ? "bytes" : "tokens", context,
                    context + 1);
    int64_t held_out = least(count / HELD_OUT_SHARE, count - (context + 1));
    self->training_tokens = count - held_out;
    self->validation_length = least(context, held_out - 1);
    if (self->validation_length > 0)
        self->validation_windows = least((held_out - 1) / self->validation_length,
                                         MAX_VALIDATION_BATCHES * settings->batch_size);
    return true;
}

/* ---- Batches ---- */

/* SplitMix64's number `index` for the seed. */
static uint64_t draw(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static int64_t training_start(const text_data *self, int64_t window)
{
    uint64_t starts = (uint64_t)(self->training_tokens - self->settings->context);
    return (int64_t)(draw((uint64_t)self->settings->seed, (uint64_t)window) % starts);
}

static int64_t validation_start(const text_data *self, int64_t window)
{
    return self->training_tokens + window * self->validation_length;
}

static batch gather(const text_data *self, int64_t (*start_of)(const text_data *, int64_t window),
                    int64_t first_window, int64_t windows, int64_t length)
{
    row_range wanted = dataset_wanted_rows(&self->base, windows);
    first_window += wanted.first;
    windows = wanted.count;
    amp_tensor *inputs = amp_empty(AMP_DIMS(windows, length), AMP_INT64, "cpu");
    amp_tensor *targets = amp_empty(AMP_DIMS(windows, length), AMP_INT64, "cpu");
    int64_t *given = amp_tensor_mutable_data(inputs), *next = amp_tensor_mutable_data(targets);
    if (!given || !next)
        return (batch){NULL, NULL};
    for (int64_t window = first_window; window < first_window + windows; window++) {
        int64_t start = start_of(self, window);
        for (int64_t i = start; i < start + length; i++) {
            *given++ = token_at(&self->tokens, i);
            *next++ = token_at(&self->tokens, i + 1);
        }
    }
    const char *device = self->settings->device;
    return (batch){amp_to_device(inputs, device), amp_to_device(targets, device)};
}

static batch train_batch(dataset *base, int64_t step)
{
    const text_data *self = (text_data *)base;
    int64_t size = self->settings->batch_size;
    return gather(self, training_start, step * size, size, self->settings->context);
}

static batch test_batch(dataset *base, int64_t index)
{
    const text_data *self = (text_data *)base;
    int64_t size = self->settings->batch_size, first = index * size;
    return gather(self, validation_start, first, least(size, self->validation_windows - first),
                  self->validation_length);
}

static void close_data(dataset *base)
{
    free(base);
}

static uint64_t fingerprint(const dataset *base)
{
    const token_array *tokens = &((const text_data *)base)->tokens;
    return XXH3_64bits_withSeed(tokens->data, (size_t)(tokens->count * tokens->width),
                                (uint64_t)tokens->width);
}

static bool prepare(text_data *self)
{
    const run_settings *settings = self->settings;
    if (!load(self, settings->data) || !split(self))
        return false;
    if (self->tokens.width == 1 && settings->vocabulary > BYTE_VOCABULARY)
        return FAIL("%s: is no token file, and a model with %" PRId64
                    " tokens does not read bytes; "
                    "make one with its tokenizer, as docs/files.md shows",
                    settings->data, settings->vocabulary);
    int64_t size = settings->batch_size, batch_tokens = size * settings->context;
    self->base =
        (dataset){.outputs = settings->vocabulary ? settings->vocabulary : self->tokens.vocabulary,
                  .kind = self->tokens.width == 1 ? DATA_BYTES : DATA_TOKENS,
                  .batches_per_epoch = (self->training_tokens + batch_tokens - 1) / batch_tokens,
                  .test_batches = (self->validation_windows + size - 1) / size,
                  .train_batch = train_batch,
                  .test_batch = test_batch,
                  .fingerprint = fingerprint,
                  .close = close_data};
    return tokens_check(&self->tokens, self->base.outputs, settings->data);
}

dataset *text_data_open(const run_settings *settings)
{
    text_data *self = allocate(1, sizeof *self);
    if (!self)
        return NULL;
    self->settings = settings;
    if (prepare(self))
        return &self->base;
    close_data(&self->base);
    return NULL;
}
