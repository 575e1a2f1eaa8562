/* Making a tokenizer, and asking about it. */
#include "tokenizer/tokenizer.h"

#include "base/folders.h"
#include "tokenizer/config.h"
#include "tokenizer/unicode.h"

#include <ampkit/files.h>

#include <string.h>

/* So counts and offsets within the file fit in 32 bits. */
enum { MAX_JSON_BYTES = 256 << 20 };

static void destroy(void *handle)
{
    amp_tokenizer *self = handle;
    amp_release(self->json);
    free(self->config);
    added_tokens_free(&self->added);
    steps_free(&self->normalizer);
    steps_free(&self->pre_tokenizer);
    bpe_free(&self->model);
    token_list_free(&self->post.before);
    token_list_free(&self->post.after);
    stages_free(&self->decoder);
}

static int64_t special_id(const amp_tokenizer *self, const json_t *config, const char *key)
{
    slice content = token_content(field(config, key));
    return content.bytes ? vocabulary_id(&self->added.vocab, content) : -1;
}

/* Token files store it, so what goes into it must not change. */
static uint64_t fingerprint(const amp_tokenizer *self)
{
    uint64_t hash = added_tokens_hash(&self->added, self->model.hash);
    hash = steps_hash(&self->pre_tokenizer, steps_hash(&self->normalizer, hash));
    hash =
        hash_bytes(hash, self->post.before.ids, self->post.before.count * (int64_t)sizeof(int64_t));
    return hash_bytes(hash, self->post.after.ids,
                      self->post.after.count * (int64_t)sizeof(int64_t));
}

static amp_status read_tokenizer(amp_tokenizer *self, tokenizer_file *file, json_t *config)
{
    json_t *root = file->root;
    TRY(config_apply_class(config, root));
    if (bpe_read(&self->model, file) != AMP_OK)
        return locate_error("model");
    TRY(read_normalizer(&self->normalizer, root));
    TRY(read_pre_tokenizer(&self->pre_tokenizer, root));
    TRY(read_post_processor(&self->post, root));
    TRY(read_decoder(&self->decoder, root));
    TRY(added_tokens_read(&self->added, root, config, &self->model.vocab, &self->normalizer));
    self->info = (amp_tokenizer_info){
        .vocabulary = max_int(self->model.vocab.id_count, self->added.vocab.id_count),
        .bos = special_id(self, config, "bos_token"),
        .eos = special_id(self, config, "eos_token"),
        .pad = special_id(self, config, "pad_token"),
        .fingerprint = fingerprint(self),
        .has_chat_template = field(config, "chat_template") != NULL};
    if (self->post.id_count > self->info.vocabulary)
        return FAIL(AMP_ERR_FORMAT, "post_processor: the vocabulary has no id %lld",
                    (long long)self->post.id_count - 1);
    self->config = json_dumps(config, JSON_INDENT(2));
    return self->config ? AMP_OK : FAIL(AMP_ERR_MEMORY, "out of memory for the configuration");
}

/* Within a scope. Takes over `config`, which is NULL after an error. */
static amp_tokenizer *make_tokenizer(amp_text *json, json_t *config, const char *name)
{
    tokenizer_file file = {0};
    bool is_parsed = json && config &&
                     tokenizer_file_parse(&file, slice_of(json->data, json->size), name) == AMP_OK;
    amp_tokenizer *self = is_parsed ? amp_handle_new(sizeof *self, destroy) : NULL;
    if (self) {
        self->json = amp_retain(json);
        if (read_tokenizer(self, &file, config) != AMP_OK)
            locate_error("%s", name);
    }
    tokenizer_file_free(&file);
    json_decref(config);
    return self;
}

static amp_text *read_text(const char *path)
{
    amp_scope scope = amp_scope_begin();
    amp_file *file = amp_file_read(path, MAX_JSON_BYTES);
    return amp_scope_return(scope, amp_file_decode_text(file) == AMP_OK
                                       ? text_new(amp_file_data(file), amp_file_size(file))
                                       : NULL);
}

amp_tokenizer *amp_tokenizer_open(const char *folder)
{
    if (CHECK_POINTER(folder) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    file_path path = format_path("%s/tokenizer.json", folder);
    amp_text *json = read_text(path.text);
    return amp_scope_return(
        scope, json ? make_tokenizer(json, config_from_folder(folder), path.text) : NULL);
}

amp_tokenizer *amp_tokenizer_new(const char *json, const char *config)
{
    if (CHECK_POINTER(json) != AMP_OK)
        return NULL;
    config = config ? config : "{}";
    int64_t size = (int64_t)strlen(json), config_size = (int64_t)strlen(config);
    if (max_int(size, config_size) > MAX_JSON_BYTES)
        return FAIL_NULL(AMP_ERR_FORMAT, "a tokenizer's texts must have at most %d bytes",
                         MAX_JSON_BYTES);
    int64_t valid = valid_utf8_size(slice_of(json, size));
    if (valid < size)
        return FAIL_NULL(AMP_ERR_FORMAT, "tokenizer.json: is not valid UTF-8 at byte %lld",
                         (long long)valid);
    amp_scope scope = amp_scope_begin();
    json_t *settings = json_object_from_text(config, config_size, "tokenizer_config.json");
    return amp_scope_return(scope,
                            make_tokenizer(text_new(json, size), settings, "tokenizer.json"));
}

amp_tokenizer *amp_tokenizer_none(void)
{
    static amp_tokenizer none;
    return &none;
}

const char *amp_tokenizer_json(const amp_tokenizer *tokenizer)
{
    return CHECK_TOKENIZER(tokenizer) == AMP_OK ? tokenizer->json->data : NULL;
}

const char *amp_tokenizer_config(const amp_tokenizer *tokenizer)
{
    return CHECK_TOKENIZER(tokenizer) == AMP_OK ? tokenizer->config : NULL;
}

amp_status amp_tokenizer_get_info(const amp_tokenizer *tokenizer, amp_tokenizer_info *info,
                                  size_t size)
{
    static const amp_tokenizer_info nothing = {.bos = -1, .eos = -1, .pad = -1};
    TRY(CHECK_HANDLE(tokenizer));
    amp_tokenizer_info ours = tokenizer->json ? tokenizer->info : nothing;
    return WRITE_STRUCT(info, size, ours);
}
