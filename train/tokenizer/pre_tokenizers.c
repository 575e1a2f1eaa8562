/* The "pre_tokenizer" of tokenizer.json, as steps. */
#include "tokenizer/steps.h"

#include <string.h>

#define GPT2_WORD                                                                                  \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

/* Each of these has the characters that `tokenizers` gives it: digits by Unicode 17, words by
 * Unicode 16, and punctuation by Unicode 8. */
#define DIGIT "[\\p{N}\\x{11DE0}-\\x{11DE9}\\x{16FF4}-\\x{16FF6}]"
#define WORD_CHARACTERS                                                                            \
    "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{200C}\\x{200D}\\x{24B6}-\\x{24E9}"                       \
    "\\x{1F130}-\\x{1F149}\\x{1F150}-\\x{1F169}\\x{1F170}-\\x{1F189}"
#define LATER_PUNCTUATION                                                                          \
    "\\x{61D}\\x{9FD}\\x{A76}\\x{C77}\\x{C84}\\x{1B4E}-\\x{1B4F}\\x{1B7D}-\\x{1B7F}"               \
    "\\x{2E43}-\\x{2E4F}\\x{2E52}-\\x{2E5D}\\x{10D6E}\\x{10EAD}\\x{10F55}-\\x{10F59}"              \
    "\\x{10F86}-\\x{10F89}\\x{113D4}-\\x{113D5}\\x{113D7}-\\x{113D8}\\x{1144B}-\\x{1144F}"         \
    "\\x{1145A}-\\x{1145B}\\x{1145D}\\x{11660}-\\x{1166C}\\x{116B9}\\x{1183B}"                     \
    "\\x{11944}-\\x{11946}\\x{119E2}\\x{11A3F}-\\x{11A46}\\x{11A9A}-\\x{11A9C}"                    \
    "\\x{11A9E}-\\x{11AA2}\\x{11B00}-\\x{11B09}\\x{11BE1}\\x{11C41}-\\x{11C45}"                    \
    "\\x{11C70}-\\x{11C71}\\x{11EF7}-\\x{11EF8}\\x{11F43}-\\x{11F4F}\\x{11FFF}"                    \
    "\\x{12FF1}-\\x{12FF2}\\x{16D6D}-\\x{16D6F}\\x{16E97}-\\x{16E9A}\\x{16FE2}\\x{1E5FF}"          \
    "\\x{1E95E}-\\x{1E95F}"
#define PUNCTUATION "[\\p{P}$+<=>^`|~\\x{166D}\\x{111C9}](?<![" LATER_PUNCTUATION "])"

typedef struct named_flags {
    const char *name;
    int32_t flags;
} named_flags;

static const named_flags behaviors[] = {
    {"Isolated", 0},
    {"Removed", SPLIT_DROPS_MATCHES},
    {"MergedWithPrevious", JOIN_GAP_MATCH},
    {"MergedWithNext", JOIN_MATCH_GAP},
    {"Contiguous", JOIN_GAP_GAP | JOIN_MATCH_MATCH},
};

static const named_flags prepend_schemes[] = {
    {"always", PREPEND_IF_ABSENT},
    {"first", PREPEND_IF_ABSENT | PREPEND_AT_START_ONLY},
    {"never", 0},
};

/* The first row is the default. */
static amp_status read_choice(const json_t *json, const char *key, const named_flags *rows,
                              int32_t count, int32_t *flags)
{
    const char *name = field(json, key) ? field_text(json, key) : rows[0].name;
    for (int32_t i = 0; i < count; i++)
        if (strcmp(rows[i].name, name) == 0) {
            *flags = rows[i].flags;
            return AMP_OK;
        }
    return FAIL(AMP_ERR_UNSUPPORTED, "the %s '%s' is not supported", key, name);
}

static amp_status read_byte_level(void *list, const json_t *json)
{
    bool add_prefix_space = true, use_regex = true;
    TRY(read_flag(json, "add_prefix_space", &add_prefix_space));
    TRY(read_flag(json, "use_regex", &use_regex));
    if (add_prefix_space)
        TRY(add_prepend(list, LITERAL(" "), PREPEND_IF_ABSENT));
    if (use_regex)
        TRY(add_regex_split(list, GPT2_WORD, 0));
    return add_step(list, &byte_level_step, 0);
}

static amp_status read_split(void *list, const json_t *json)
{
    int32_t flags = 0;
    bool invert = false;
    TRY(read_choice(json, "behavior", behaviors, COUNT_OF(behaviors), &flags));
    TRY(read_flag(json, "invert", &invert));
    TRY(add_step(list, &split_step, flags | (invert ? SPLIT_INVERTED : 0)));
    return pattern_read(last_pattern(list), json);
}

static amp_status read_digits(void *list, const json_t *json)
{
    bool individual = false;
    TRY(read_flag(json, "individual_digits", &individual));
    return add_regex_split(list, individual ? DIGIT : DIGIT "+", 0);
}

amp_status read_prepend_scheme(const json_t *json, int32_t *flags)
{
    bool add_prefix_space = true; /* what older files have in its place */
    TRY(read_flag(json, "add_prefix_space", &add_prefix_space));
    TRY(read_choice(json, "prepend_scheme", prepend_schemes, COUNT_OF(prepend_schemes), flags));
    *flags = add_prefix_space ? *flags : 0;
    return AMP_OK;
}

static amp_status read_metaspace(void *list, const json_t *json)
{
    slice replacement;
    int32_t prepend_flags = 0;
    bool split = true;
    TRY(read_character(json, "replacement", &replacement));
    TRY(read_prepend_scheme(json, &prepend_flags));
    TRY(read_flag(json, "split", &split));
    TRY(add_replace(list, replacement));
    TRY(pattern_from_string(last_pattern(list), LITERAL(" ")));
    if (prepend_flags)
        TRY(add_prepend(list, replacement, prepend_flags));
    if (!split)
        return AMP_OK;
    TRY(add_step(list, &split_step, JOIN_MATCH_GAP));
    return pattern_from_string(last_pattern(list), replacement);
}

static amp_status read_whitespace(void *list, const json_t *json)
{
    (void)json;
    return add_regex_split(list, "[" WORD_CHARACTERS "]+|[^\\s" WORD_CHARACTERS "]+",
                           SPLIT_INVERTED | SPLIT_DROPS_MATCHES);
}

static amp_status read_whitespace_split(void *list, const json_t *json)
{
    (void)json;
    return add_regex_split(list, "\\s+", SPLIT_DROPS_MATCHES);
}

static amp_status read_punctuation(void *list, const json_t *json)
{
    int32_t flags = 0;
    TRY(read_choice(json, "behavior", behaviors, COUNT_OF(behaviors), &flags));
    return add_regex_split(list, PUNCTUATION, flags);
}

static const component_kind kinds[] = {
    {"ByteLevel", read_byte_level},    {"Split", read_split},
    {"Digits", read_digits},           {"Metaspace", read_metaspace},
    {"Whitespace", read_whitespace},   {"WhitespaceSplit", read_whitespace_split},
    {"Punctuation", read_punctuation},
};

amp_status read_pre_tokenizer(step_list *list, const json_t *root)
{
    static const component_family family = {"pre_tokenizer", "pretokenizers", kinds,
                                            COUNT_OF(kinds)};
    return read_components(&family, root, list);
}
