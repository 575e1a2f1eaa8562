#include "tokenizer/post_processors.h"

#include <string.h>

enum { MAX_TEMPLATE_TOKENS = 256 };

static amp_status add_special_token(post_processor *self, const json_t *json, const char *name,
                                    token_list *list)
{
    const json_t *ids = field(field(field(json, "special_tokens"), name), "ids");
    if (!json_is_array(ids))
        return FAIL(AMP_ERR_FORMAT, "\"special_tokens\" has no \"ids\" for '%s'", name);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *value = json_array_get(ids, i);
        int64_t id = json_is_integer(value) ? json_integer_value(value) : -1;
        if (id < 0 || id >= INT32_MAX)
            return FAIL(AMP_ERR_FORMAT, "the \"ids\" of '%s' must be ids of tokens", name);
        if (list->count == MAX_TEMPLATE_TOKENS)
            return FAIL(AMP_ERR_UNSUPPORTED, "more than %d tokens are not supported",
                        MAX_TEMPLATE_TOKENS);
        TRY(token_list_add(list, (int32_t)id, (span){0, 0}));
        self->id_count = max_int(self->id_count, id + 1);
    }
    return AMP_OK;
}

static amp_status read_template(void *target, const json_t *json)
{
    post_processor *self = target;
    if (self->has_template)
        return FAIL(AMP_ERR_UNSUPPORTED, "a second template is not supported");
    self->has_template = true;
    const json_t *pieces = NULL;
    TRY(read_array(json, "single", &pieces));
    int texts = 0;
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        const json_t *piece = json_array_get(pieces, i);
        if (strcmp(field_text(field(piece, "Sequence"), "id"), "A") == 0)
            texts++;
        else
            TRY(add_special_token(self, json, field_text(field(piece, "SpecialToken"), "id"),
                                  texts ? &self->after : &self->before));
    }
    return texts == 1 ? AMP_OK
                      : FAIL(AMP_ERR_UNSUPPORTED, "\"single\" must have the text just once");
}

/* It only trims offsets, and ours cover all of a token's text. */
static amp_status read_byte_level(void *target, const json_t *json)
{
    (void)target, (void)json;
    return AMP_OK;
}

static const component_kind kinds[] = {
    {"TemplateProcessing", read_template},
    {"ByteLevel", read_byte_level},
};

amp_status read_post_processor(post_processor *self, const json_t *root)
{
    static const component_family family = {"post_processor", "processors", kinds, COUNT_OF(kinds)};
    return read_components(&family, root, self);
}
