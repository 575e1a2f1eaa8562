/* Reading the vocabulary, the merges and BPE's settings. */
#include "tokenizer/bpe.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_UNUSED_IDS = 1 << 16 };

static amp_status check_supported(const json_t *json)
{
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    if (field(json, "type") && strcmp(field_text(json, "type"), "BPE") != 0)
        return FAIL(AMP_ERR_UNSUPPORTED, "the type %s is not supported, only BPE",
                    field_text(json, "type"));
    if (json_number_value(field(json, "dropout")) != 0)
        return FAIL(AMP_ERR_UNSUPPORTED, "\"dropout\" is not supported");
    for (int i = 0; i < COUNT_OF(affixes); i++)
        if (json_string_length(field(json, affixes[i])))
            return FAIL(AMP_ERR_UNSUPPORTED, "\"%s\" is not supported", affixes[i]);
    return AMP_OK;
}

static amp_status read_vocabulary(vocabulary *self, json_t *vocab)
{
    if (!json_is_object(vocab))
        return FAIL(AMP_ERR_FORMAT, "\"vocab\" must be an object, as BPE's is");
    int64_t count = (int64_t)json_object_size(vocab);
    TRY(vocabulary_init(self, count));
    const char *text = NULL;
    const json_t *value = NULL;
    json_object_foreach (vocab, text, value) {
        int64_t id = json_is_integer(value) ? json_integer_value(value) : -1;
        if (id < 0 || id >= count + MAX_UNUSED_IDS)
            return FAIL(AMP_ERR_FORMAT, "the id of '%s' must be a whole number from 0 to %lld",
                        text, (long long)(count + MAX_UNUSED_IDS - 1));
        if (vocabulary_index_of_id(self, id) >= 0)
            return FAIL(AMP_ERR_FORMAT, "'%s' has the id %lld, and so has another token", text,
                        (long long)id);
        TRY(vocabulary_add(self, slice_of(text, (int64_t)strlen(text)), (int32_t)id));
    }
    return AMP_OK;
}

/* "left right", or ["left", "right"]. */
static bool split_merge(const json_t *merge, slice parts[2])
{
    if (json_is_array(merge)) {
        parts[0] = string_slice(json_array_get(merge, 0));
        parts[1] = string_slice(json_array_get(merge, 1));
        return json_array_size(merge) == 2 && parts[0].bytes && parts[1].bytes;
    }
    slice text = string_slice(merge);
    const char *space = text.bytes ? strchr(text.bytes, ' ') : NULL;
    if (!space)
        return false;
    parts[0] = slice_part(text, 0, space - text.bytes);
    parts[1] = slice_part(text, parts[0].size + 1, text.size);
    return !strchr(space + 1, ' ');
}

static amp_status read_merge(bpe_model *self, const json_t *merge, int32_t rank, buffer *joined)
{
    slice parts[3];
    if (!split_merge(merge, parts))
        return FAIL(AMP_ERR_FORMAT, "merge %d must be a pair of tokens", rank);
    joined->size = 0;
    TRY(buffer_copy(joined, parts[0]));
    TRY(buffer_copy(joined, parts[1]));
    parts[2] = buffer_slice(joined);
    int32_t ids[3];
    for (int i = 0; i < 3; i++) {
        ids[i] = vocabulary_id(&self->vocab, parts[i]);
        if (ids[i] < 0)
            return FAIL(AMP_ERR_FORMAT, "merge %d needs '%.*s', which \"vocab\" lacks", rank,
                        (int)parts[i].size, parts[i].bytes);
    }
    uint64_t key = pair_key(ids[0], ids[1]);
    *pair_map_slot(&self->merges, key) = (pair_entry){key, rank, ids[2]};
    self->hash = hash_bytes(self->hash, ids, sizeof ids);
    return AMP_OK;
}

static amp_status read_merges(bpe_model *self, const json_t *json)
{
    const json_t *merges = NULL;
    TRY(read_array(json, "merges", &merges));
    int32_t count = (int32_t)json_array_size(merges);
    amp_status status = pair_map_init(&self->merges, count);
    buffer joined = {0};
    for (int32_t rank = 0; rank < count && status == AMP_OK; rank++) {
        const json_t *merge = json_array_get(merges, (size_t)rank);
        if (!slice_starts_with(string_slice(merge), LITERAL("#version"))) /* from merges.txt */
            status = read_merge(self, merge, rank, &joined);
    }
    buffer_free(&joined);
    return status;
}

static void find_single_tokens(bpe_model *self, bool byte_fallback)
{
    char text[8];
    for (int32_t code = 0; code < BYTE_LEVEL_CODES; code++)
        self->code_ids[code] = vocabulary_id(
            &self->vocab, slice_of(text, utf8proc_encode_char(code, (uint8_t *)text)));
    for (unsigned byte = 0; byte < 256; byte++) {
        int size = snprintf(text, sizeof text, "<0x%02X>", byte);
        self->byte_ids[byte] =
            byte_fallback ? vocabulary_id(&self->vocab, slice_of(text, size)) : -1;
    }
}

amp_status bpe_read(bpe_model *self, const json_t *json)
{
    bool byte_fallback = false;
    TRY(check_supported(json));
    TRY(read_flag(json, "byte_fallback", &byte_fallback));
    TRY(read_flag(json, "fuse_unk", &self->fuse_unk));
    TRY(read_flag(json, "ignore_merges", &self->ignore_merges));
    TRY(read_vocabulary(&self->vocab, field(json, "vocab")));
    find_single_tokens(self, byte_fallback);
    slice unk = string_slice(field(json, "unk_token"));
    self->has_unk = unk.bytes;
    self->unk_id = unk.bytes ? vocabulary_id(&self->vocab, unk) : -1;
    int32_t settings[] = {byte_fallback, self->fuse_unk, self->ignore_merges, self->unk_id};
    self->hash = hash_bytes(vocabulary_hash(&self->vocab), settings, sizeof settings);
    return read_merges(self, json);
}

void bpe_free(bpe_model *self)
{
    vocabulary_free(&self->vocab);
    free(self->merges.slots);
}
