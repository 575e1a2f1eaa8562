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

/* Each member of an object or an array is followed by a comma or by its end. */
static amp_status scan_separator(scanner *json, char end, bool *has_more)
{
    *has_more = scan_mark(json, ',');
    return *has_more || scan_mark(json, end) ? AMP_OK : scan_error(json, "a comma");
}

static amp_status read_token(vocabulary *self, scanner *json)
{
    slice text;
    int64_t id = 0, limit = json->max_members + MAX_UNUSED_IDS;
    if (!scan_string(json, &text) || !scan_mark(json, ':') || !scan_count(json, &id))
        return scan_error(json, "a token and its id");
    if (id >= limit)
        return FAIL(AMP_ERR_FORMAT, "the id %lld of '%.*s' is far beyond the vocabulary's size",
                    (long long)id, (int)text.size, text.bytes);
    if (vocabulary_index_of_id(self, id) >= 0 || vocabulary_index(self, text) >= 0)
        return FAIL(AMP_ERR_FORMAT, "\"vocab\" has '%.*s', or its id %lld, twice", (int)text.size,
                    text.bytes, (long long)id);
    return vocabulary_add(self, text, (int32_t)id);
}

static amp_status read_vocabulary(vocabulary *self, scanner *json)
{
    if (!scan_mark(json, '{'))
        return FAIL(AMP_ERR_FORMAT, "\"vocab\" must be an object, as BPE's is");
    TRY(vocabulary_init(self, json->max_members));
    for (bool has_more = !scan_mark(json, '}'); has_more;) {
        TRY(read_token(self, json));
        TRY(scan_separator(json, '}', &has_more));
    }
    return AMP_OK;
}

/* ["left", "right"], or "left right". */
static bool scan_merge(scanner *json, slice parts[2])
{
    if (scan_mark(json, '['))
        return scan_string(json, &parts[0]) && scan_mark(json, ',') &&
               scan_string(json, &parts[1]) && scan_mark(json, ']');
    slice text;
    const char *space =
        scan_string(json, &text) ? memchr(text.bytes, ' ', (size_t)text.size) : NULL;
    if (!space)
        return false;
    parts[0] = slice_part(text, 0, space - text.bytes);
    parts[1] = slice_part(text, parts[0].size + 1, text.size);
    return !memchr(parts[1].bytes, ' ', (size_t)parts[1].size);
}

static amp_status read_merge(bpe_model *self, scanner *json, int32_t rank, buffer *joined)
{
    slice parts[3];
    if (!scan_merge(json, parts))
        return scan_error(json, "a merge of two tokens");
    if (rank == 0 && slice_equals(parts[0], LITERAL("#version:"))) /* the head of merges.txt */
        return AMP_OK;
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

static amp_status read_merges(bpe_model *self, scanner *json)
{
    if (!scan_mark(json, '['))
        return FAIL(AMP_ERR_FORMAT, "\"merges\" must be an array");
    amp_status status = pair_map_init(&self->merges, json->max_members);
    buffer joined = {0};
    bool has_more = !scan_mark(json, ']');
    for (int32_t rank = 0; has_more && status == AMP_OK; rank++) {
        status = read_merge(self, json, rank, &joined);
        if (status == AMP_OK)
            status = scan_separator(json, ']', &has_more);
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

amp_status bpe_read(bpe_model *self, tokenizer_file *file)
{
    const json_t *json = field(file->root, "model");
    bool byte_fallback = false;
    TRY(check_supported(json));
    TRY(read_flag(json, "byte_fallback", &byte_fallback));
    TRY(read_flag(json, "fuse_unk", &self->fuse_unk));
    TRY(read_flag(json, "ignore_merges", &self->ignore_merges));
    TRY(read_vocabulary(&self->vocab, &file->vocab));
    find_single_tokens(self, byte_fallback);
    slice unk = string_slice(field(json, "unk_token"));
    self->has_unk = unk.bytes;
    self->unk_id = unk.bytes ? vocabulary_id(&self->vocab, unk) : -1;
    int32_t settings[] = {byte_fallback, self->fuse_unk, self->ignore_merges, self->unk_id};
    self->hash = hash_bytes(vocabulary_hash(&self->vocab), settings, sizeof settings);
    return read_merges(self, &file->merges);
}

void bpe_free(bpe_model *self)
{
    vocabulary_free(&self->vocab);
    free(self->merges.slots);
}
