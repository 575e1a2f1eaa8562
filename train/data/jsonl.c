/* JSONL in TRL's forms: "prompt" and "completion", "messages", or "text". */
#include "base/text.h"
#include "data/conversation.h"
#include "data/examples.h"
#include "data/formats.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { PIECE_BYTES = 1 << 16 };

typedef struct jsonl_reader {
    const data_request *request;
    example_dataset *examples;
    encode_queue queue;
    char *buffer;
    int64_t capacity;
    pthread_mutex_t chat_lock;
    amp_chat_template *chat;
} jsonl_reader;

/* ---- Strings ---- */

/* Each of these gives the job the ids of `text`, and the number that lie within its prompt. */

static amp_status encode_bytes(const amp_text *text, int64_t prompt_bytes, encode_job *job,
                               int64_t *prompt_ids)
{
    job->count = text->size;
    job->ids = allocate(job->count + 1, sizeof *job->ids);
    if (!job->ids)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < text->size; i++)
        job->ids[i] = (uint8_t)text->data[i];
    *prompt_ids = prompt_bytes;
    return AMP_OK;
}

/* A token that has the prompt's end and the completion's start belongs to the completion. */
static amp_status encode_tokens(const amp_tokenizer *tokenizer, const amp_text *text,
                                int64_t prompt_bytes, encode_job *job, int64_t *prompt_ids)
{
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.with_offsets = prompt_bytes > 0;
    amp_list *encoded = amp_tokenizer_encode(tokenizer, text->data, text->size, &options);
    TRY(job_take_tokens(job, encoded));
    if (prompt_bytes == 0)
        return AMP_OK;
    const int64_t *offsets = amp_tensor_data(amp_list_find(encoded, "offsets"));
    if (!offsets)
        return last_error();
    while (*prompt_ids < job->count && offsets[2 * *prompt_ids + 1] <= prompt_bytes)
        ++*prompt_ids;
    return AMP_OK;
}

/* `prompt` may be NULL. With no tokenizer, a newline is the end token. */
static amp_status encode_strings(const data_request *request, const json_t *prompt,
                                 const json_t *completion, encode_job *job)
{
    int64_t prompt_bytes = (int64_t)json_string_length(prompt), prompt_ids = 0;
    amp_text *text = text_new(json_string_value(prompt), prompt_bytes);
    TRY(text_append(text, json_string_value(completion), (int64_t)json_string_length(completion)));
    TRY(request->tokenizer ? encode_tokens(request->tokenizer, text, prompt_bytes, job, &prompt_ids)
                           : encode_bytes(text, prompt_bytes, job, &prompt_ids));
    int64_t end = request->tokenizer ? request->tokenizer_info.eos : '\n';
    if (end >= 0 && (job->count == prompt_ids || job->ids[job->count - 1] != end))
        job->ids[job->count++] = end;
    for (int64_t i = 0; i < prompt_ids; i++)
        job->ids[i] += UNTRAINED;
    return AMP_OK;
}

/* ---- The forms of an example ---- */

/* Parsed on first use, since only conversations need a template that can be read. */
static const amp_chat_template *chat_template(jsonl_reader *self)
{
    if (!self->request->tokenizer)
        return FAIL_NULL(AMP_ERR_STATE,
                         "messages need a model with a tokenizer and a chat template");
    pthread_mutex_lock(&self->chat_lock);
    if (!self->chat)
        self->chat = amp_retain(amp_chat_template_new(self->request->tokenizer, NULL));
    const amp_chat_template *chat = self->chat;
    pthread_mutex_unlock(&self->chat_lock);
    return chat;
}

static amp_status encode_completion(jsonl_reader *self, json_t *example, encode_job *job)
{
    json_t *prompt = json_object_get(example, "prompt");
    json_t *completion = json_object_get(example, "completion");
    if (json_is_string(prompt) && json_is_string(completion))
        return encode_strings(self->request, prompt, completion, job);
    if (!json_is_array(prompt) || !json_is_array(completion))
        return FAIL(AMP_ERR_FORMAT,
                    "\"prompt\" and \"completion\" must be both strings or both lists of messages");
    TRY(clean_messages(example, "prompt"));
    TRY(clean_messages(example, "completion"));
    const amp_chat_template *chat = chat_template(self);
    return chat ? encode_conversation(chat, example, prompt, completion, job) : last_error();
}

static amp_status encode_messages(jsonl_reader *self, json_t *example, encode_job *job)
{
    TRY(clean_messages(example, "messages"));
    const amp_chat_template *chat = chat_template(self);
    return chat
               ? encode_conversation(chat, example, NULL, json_object_get(example, "messages"), job)
               : last_error();
}

static amp_status encode_text(jsonl_reader *self, json_t *example, encode_job *job)
{
    const json_t *text = json_object_get(example, "text");
    job->may_split = true;
    return json_is_string(text) ? encode_strings(self->request, NULL, text, job)
                                : FAIL(AMP_ERR_FORMAT, "\"text\" must be a string");
}

/* The first whose keys an example has is its form. */
static const struct {
    const char *key, *other_key;
    amp_status (*encode)(jsonl_reader *self, json_t *example, encode_job *job);
} forms[] = {
    {"prompt", "completion", encode_completion},
    {"messages", NULL, encode_messages},
    {"text", NULL, encode_text},
};

static amp_status encode_example(jsonl_reader *self, json_t *example, encode_job *job)
{
    for (int i = 0; i < COUNT_OF(forms); i++)
        if (json_value_at(example, forms[i].key) &&
            (!forms[i].other_key || json_value_at(example, forms[i].other_key)))
            return forms[i].encode(self, example, job);
    if (json_value_at(example, "conversations"))
        return FAIL(
            AMP_ERR_FORMAT,
            "has ShareGPT's \"conversations\"; it needs \"messages\", each with \"content\" "
            "and a \"role\" of \"system\", \"user\" or \"assistant\"");
    return FAIL(AMP_ERR_FORMAT,
                "needs \"text\", or \"prompt\" and \"completion\", or \"messages\" (to train on "
                "the JSON itself, give `format` text)");
}

static amp_status encode_line(void *context, encode_job *job)
{
    json_t *example = json_object_from_line(job->text);
    amp_status status = example ? encode_example(context, example, job) : last_error();
    json_decref(example);
    return status == AMP_OK ? AMP_OK : locate_error("%s: line %" PRId64, job->path, job->line);
}

static amp_status commit_line(void *context, const encode_job *job)
{
    const jsonl_reader *self = context;
    if (examples_add(self->examples, job->ids, job->count, job->may_split) != AMP_OK)
        return locate_error("%s: line %" PRId64, job->path, job->line);
    return AMP_OK;
}

/* ---- Files ---- */

/* Files that were joined may have a byte order mark at the start of any line. */
static amp_status push_line(jsonl_reader *self, encode_job job, const char *start, const char *end)
{
    const int64_t mark = sizeof BYTE_ORDER_MARK - 1;
    if (end - start >= mark && memcmp(start, BYTE_ORDER_MARK, (size_t)mark) == 0)
        start += mark;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    job.size = end - start;
    return job.size > 0 ? queue_push(&self->queue, job, start) : AMP_OK;
}

static amp_status read_file(jsonl_reader *self, const char *path)
{
    amp_stream *stream = amp_stream_open(path, true);
    encode_job job = {.path = path, .line = 1};
    for (int64_t size = 0;;) {
        TRY(RESERVE(self->buffer, self->capacity, size + PIECE_BYTES));
        int64_t got = amp_stream_read(stream, self->buffer + size, PIECE_BYTES);
        if (got < 0)
            return last_error();
        const char *line = self->buffer, *next = line + size, *end = next + got, *newline = NULL;
        for (; (newline = memchr(next, '\n', (size_t)(end - next))); job.line++) {
            TRY(push_line(self, job, line, newline));
            line = next = newline + 1;
        }
        if (got < PIECE_BYTES)
            return push_line(self, job, line, end);
        size = end - line;
        if (line > self->buffer)
            memmove(self->buffer, line, (size_t)size);
    }
}

static amp_status read_files(jsonl_reader *self, const file_list *files)
{
    if (!self->request->tokenizer)
        TRY(check_reads_bytes(self->request));
    for (int64_t i = 0; i < files->count; i++) {
        amp_scope scope = amp_scope_begin();
        read_file(self, files->paths[i]);
        TRY(amp_scope_end(scope));
    }
    return queue_flush(&self->queue);
}

amp_dataset *open_jsonl(const data_request *request, const file_list *files)
{
    json_object_seed(0); /* before any thread could race to do it */
    jsonl_reader self = {.request = request,
                         .examples = examples_new(request),
                         .chat_lock = PTHREAD_MUTEX_INITIALIZER};
    self.queue = (encode_queue){.encode = encode_line, .commit = commit_line, .context = &self};
    bool is_read = self.examples && read_files(&self, files) == AMP_OK;
    queue_free(&self.queue);
    free(self.buffer);
    amp_release(self.chat);
    return is_read ? examples_finish(self.examples, request) : NULL;
}
