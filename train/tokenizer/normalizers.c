/* The "normalizer" of tokenizer.json, as steps. */
#include "tokenizer/normal_forms.h"
#include "tokenizer/steps.h"

#include <string.h>

static amp_status read_normal_form(void *list, const json_t *json)
{
    const char *type = field_text(json, "type");
    return add_step(list, &normal_form_step,
                    (strchr(type, 'C') ? FORM_COMPOSED : 0) |
                        (strchr(type, 'K') ? FORM_COMPATIBLE : 0));
}

static amp_status read_prepend(void *list, const json_t *json)
{
    slice text;
    TRY(read_string(json, "prepend", &text));
    return add_prepend(list, text, 0);
}

static amp_status read_replace(void *list, const json_t *json)
{
    slice content;
    TRY(read_string(json, "content", &content));
    TRY(add_replace(list, content));
    return pattern_read(last_pattern(list), json);
}

static amp_status read_lowercase(void *list, const json_t *json)
{
    (void)json;
    return add_step(list, &lowercase_step, 0);
}

static amp_status read_strip(void *list, const json_t *json)
{
    bool left = true, right = true;
    TRY(read_flag(json, "strip_left", &left));
    TRY(read_flag(json, "strip_right", &right));
    return add_step(list, &strip_step, (left ? STRIP_LEFT : 0) | (right ? STRIP_RIGHT : 0));
}

static const component_kind kinds[] = {
    {"NFC", read_normal_form},     {"NFD", read_normal_form}, {"NFKC", read_normal_form},
    {"NFKD", read_normal_form},    {"Prepend", read_prepend}, {"Replace", read_replace},
    {"Lowercase", read_lowercase}, {"Strip", read_strip},
};

amp_status read_normalizer(step_list *list, const json_t *root)
{
    static const component_family family = {"normalizer", "normalizers", kinds, COUNT_OF(kinds)};
    return read_components(&family, root, list);
}
