#include "export/files.h"

#include <string.h>
#include <utf8proc.h>

enum { BYTES = 256, MAX_FILE_BYTES = 256 << 20 };

/* ---- For a model whose tokens are bytes ---- */

/* In a byte-level vocabulary a visible byte stands for itself, and the rest go on from U+0100. */
static json_t *byte_vocabulary(void)
{
    json_t *vocabulary = json_object();
    for (int32_t byte = 0, next = BYTES; vocabulary && byte < BYTES; byte++) {
        bool is_visible = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
        utf8proc_uint8_t token[5] = {0};
        utf8proc_encode_char(is_visible ? byte : next++, token);
        if (json_object_set_new(vocabulary, (const char *)token, json_integer(byte)) != 0) {
            json_decref(vocabulary);
            vocabulary = NULL;
        }
    }
    return vocabulary;
}

static json_t *byte_level(void)
{
    return json_pack("{ss sb sb sb}", "type", "ByteLevel", "add_prefix_space", false,
                     "trim_offsets", false, "use_regex", false);
}

static amp_status write_byte_tokenizer(const staging *out, const amp_model *model)
{
    json_t *bpe = json_pack("{ss so s[]}", "type", "BPE", "vocab", byte_vocabulary(), "merges");
    TRY(write_json(out, "tokenizer.json",
                   json_pack("{ss s[] so so so}", "version", "1.0", "added_tokens", "pre_tokenizer",
                             byte_level(), "decoder", byte_level(), "model", bpe)));
    /* Some families' classes would add special tokens that are not said to be absent. */
    return write_json(out, "tokenizer_config.json",
                      json_pack("{ss sI sb sn sn sn sn}", "tokenizer_class",
                                "PreTrainedTokenizerFast", "model_max_length",
                                (json_int_t)model->config->info.positions,
                                "clean_up_tokenization_spaces", false, "bos_token", "eos_token",
                                "unk_token", "pad_token"));
}

/* ---- For a model's own tokenizer ---- */

static amp_status write_text(const staging *out, const char *name, const char *text)
{
    return staging_write(out, name, text, (int64_t)strlen(text));
}

/* Newer readers look for this file first. Older ones find the template in the configuration. */
static amp_status write_chat_template(const staging *out, const char *config_text)
{
    json_t *config =
        json_object_from_text(config_text, (int64_t)strlen(config_text), "tokenizer_config.json");
    if (!config)
        return last_error();
    const json_t *source = json_object_get(config, "chat_template");
    int64_t length = (int64_t)json_string_length(source);
    amp_status status =
        length ? staging_write(out, "chat_template.jinja", json_string_value(source), length)
               : AMP_OK;
    json_decref(config);
    return status;
}

static bool holds_text(const char *path, const char *text)
{
    amp_file *file = amp_file_read(path, MAX_FILE_BYTES);
    if (amp_file_decode_text(file) == AMP_OK)
        return amp_file_size(file) == (int64_t)strlen(text) &&
               memcmp(amp_file_data(file), text, strlen(text)) == 0;
    amp_error_clear();
    return false;
}

/* llama.cpp takes a SentencePiece vocabulary's scores from it, which tokenizer.json lacks. */
static amp_status copy_sentencepiece_model(const staging *out, const amp_model *model)
{
    const char *json = amp_tokenizer_json(model->tokenizer);
    const char *folder = strstr(json, "\"<0x00>\"") ? find_origin(model, AMP_HUB_TOKENIZER) : NULL;
    if (!folder)
        return AMP_OK;
    file_path path = format_path("%s/tokenizer.model", folder);
    if (!is_regular_file(path.text) ||
        !holds_text(format_path("%s/tokenizer.json", folder).text, json))
        return AMP_OK;
    const amp_file *file = amp_file_read(path.text, MAX_FILE_BYTES);
    if (file)
        return staging_write(out, "tokenizer.model", amp_file_data(file), amp_file_size(file));
    emit_warning("the export has no tokenizer.model: %s", amp_error_message());
    amp_error_clear();
    return AMP_OK;
}

amp_status write_tokenizer(const staging *out, const amp_model *model)
{
    if (model->tokenizer_status != AMP_OK) {
        emit_warning("the export has no tokenizer, so copy its files there: %s",
                     model->tokenizer_error);
        return AMP_OK;
    }
    if (model->tokenizer == amp_tokenizer_none())
        return model->config->info.vocabulary == BYTES ? write_byte_tokenizer(out, model) : AMP_OK;
    const char *config = amp_tokenizer_config(model->tokenizer);
    TRY(write_text(out, "tokenizer.json", amp_tokenizer_json(model->tokenizer)));
    TRY(write_text(out, "tokenizer_config.json", config));
    TRY(write_chat_template(out, config));
    return copy_sentencepiece_model(out, model);
}
