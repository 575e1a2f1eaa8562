#include "tokenizer/unicode.h"

#include <string.h>
#include <utf8proc.h>

/* tests/python/test_tokenizer.py holds these tables to `tokenizers`, character by character. */
const code_range recent_characters[] = {
    {0x897, 0x897, "Mn"},     {0xCF3, 0xCF3, "Mc"},     {0xECE, 0xECE, "Mn"},
    {0x1B4E, 0x1B4F, "Po"},   {0x1B7F, 0x1B7F, "Po"},   {0x1C89, 0x1C89, "Lu"},
    {0x1C8A, 0x1C8A, "Ll"},   {0x2427, 0x2429, "So"},   {0x2FFC, 0x2FFF, "So"},
    {0x31E4, 0x31E5, "So"},   {0x31EF, 0x31EF, "So"},   {0xA7CB, 0xA7CC, "Lu"},
    {0xA7CD, 0xA7CD, "Ll"},   {0xA7DA, 0xA7DA, "Lu"},   {0xA7DB, 0xA7DB, "Ll"},
    {0xA7DC, 0xA7DC, "Lu"},   {0x105C0, 0x105F3, "Lo"}, {0x10D40, 0x10D49, "Nd"},
    {0x10D4A, 0x10D4D, "Lo"}, {0x10D4E, 0x10D4E, "Lm"}, {0x10D4F, 0x10D4F, "Lo"},
    {0x10D50, 0x10D65, "Lu"}, {0x10D69, 0x10D6D, "Mn"}, {0x10D6E, 0x10D6E, "Pd"},
    {0x10D6F, 0x10D6F, "Lm"}, {0x10D70, 0x10D85, "Ll"}, {0x10D8E, 0x10D8F, "Sm"},
    {0x10EC2, 0x10EC4, "Lo"}, {0x10EFC, 0x10EFF, "Mn"}, {0x1123F, 0x11240, "Lo"},
    {0x11241, 0x11241, "Mn"}, {0x11380, 0x11389, "Lo"}, {0x1138B, 0x1138B, "Lo"},
    {0x1138E, 0x1138E, "Lo"}, {0x11390, 0x113B5, "Lo"}, {0x113B7, 0x113B7, "Lo"},
    {0x113B8, 0x113BA, "Mc"}, {0x113BB, 0x113C0, "Mn"}, {0x113C2, 0x113C2, "Mc"},
    {0x113C5, 0x113C5, "Mc"}, {0x113C7, 0x113CA, "Mc"}, {0x113CC, 0x113CD, "Mc"},
    {0x113CE, 0x113CE, "Mn"}, {0x113CF, 0x113CF, "Mc"}, {0x113D0, 0x113D0, "Mn"},
    {0x113D1, 0x113D1, "Lo"}, {0x113D2, 0x113D2, "Mn"}, {0x113D3, 0x113D3, "Lo"},
    {0x113D4, 0x113D5, "Po"}, {0x113D7, 0x113D8, "Po"}, {0x113E1, 0x113E2, "Mn"},
    {0x116D0, 0x116E3, "Nd"}, {0x1171E, 0x1171E, "Mc"}, {0x11B00, 0x11B09, "Po"},
    {0x11BC0, 0x11BE0, "Lo"}, {0x11BE1, 0x11BE1, "Po"}, {0x11BF0, 0x11BF9, "Nd"},
    {0x11F00, 0x11F01, "Mn"}, {0x11F02, 0x11F02, "Lo"}, {0x11F03, 0x11F03, "Mc"},
    {0x11F04, 0x11F10, "Lo"}, {0x11F12, 0x11F33, "Lo"}, {0x11F34, 0x11F35, "Mc"},
    {0x11F36, 0x11F3A, "Mn"}, {0x11F3E, 0x11F3F, "Mc"}, {0x11F40, 0x11F40, "Mn"},
    {0x11F41, 0x11F41, "Mc"}, {0x11F42, 0x11F42, "Mn"}, {0x11F43, 0x11F4F, "Po"},
    {0x11F50, 0x11F59, "Nd"}, {0x11F5A, 0x11F5A, "Mn"}, {0x1342F, 0x1342F, "Lo"},
    {0x13439, 0x1343F, "Cf"}, {0x13440, 0x13440, "Mn"}, {0x13441, 0x13446, "Lo"},
    {0x13447, 0x13455, "Mn"}, {0x13460, 0x143FA, "Lo"}, {0x16100, 0x1611D, "Lo"},
    {0x1611E, 0x16129, "Mn"}, {0x1612A, 0x1612C, "Mc"}, {0x1612D, 0x1612F, "Mn"},
    {0x16130, 0x16139, "Nd"}, {0x16D40, 0x16D42, "Lm"}, {0x16D43, 0x16D6A, "Lo"},
    {0x16D6B, 0x16D6C, "Lm"}, {0x16D6D, 0x16D6F, "Po"}, {0x16D70, 0x16D79, "Nd"},
    {0x18CFF, 0x18CFF, "Lo"}, {0x1B132, 0x1B132, "Lo"}, {0x1B155, 0x1B155, "Lo"},
    {0x1CC00, 0x1CCEF, "So"}, {0x1CCF0, 0x1CCF9, "Nd"}, {0x1CD00, 0x1CEB3, "So"},
    {0x1D2C0, 0x1D2D3, "No"}, {0x1DF25, 0x1DF2A, "Ll"}, {0x1E030, 0x1E06D, "Lm"},
    {0x1E08F, 0x1E08F, "Mn"}, {0x1E4D0, 0x1E4EA, "Lo"}, {0x1E4EB, 0x1E4EB, "Lm"},
    {0x1E4EC, 0x1E4EF, "Mn"}, {0x1E4F0, 0x1E4F9, "Nd"}, {0x1E5D0, 0x1E5ED, "Lo"},
    {0x1E5EE, 0x1E5EF, "Mn"}, {0x1E5F0, 0x1E5F0, "Lo"}, {0x1E5F1, 0x1E5FA, "Nd"},
    {0x1E5FF, 0x1E5FF, "Po"}, {0x1F6DC, 0x1F6DC, "So"}, {0x1F774, 0x1F776, "So"},
    {0x1F77B, 0x1F77F, "So"}, {0x1F7D9, 0x1F7D9, "So"}, {0x1F8B2, 0x1F8BB, "So"},
    {0x1F8C0, 0x1F8C1, "So"}, {0x1FA75, 0x1FA77, "So"}, {0x1FA87, 0x1FA89, "So"},
    {0x1FA8F, 0x1FA8F, "So"}, {0x1FAAD, 0x1FAAF, "So"}, {0x1FABB, 0x1FABF, "So"},
    {0x1FAC6, 0x1FAC6, "So"}, {0x1FACE, 0x1FACF, "So"}, {0x1FADA, 0x1FADC, "So"},
    {0x1FADF, 0x1FADF, "So"}, {0x1FAE8, 0x1FAE9, "So"}, {0x1FAF7, 0x1FAF8, "So"},
    {0x1FBCB, 0x1FBEF, "So"}, {0x2B739, 0x2B739, "Lo"}, {0x2EBF0, 0x2EE5D, "Lo"},
    {0x31350, 0x323AF, "Lo"},
};
const int32_t recent_character_count = COUNT_OF(recent_characters);

static const code_range normalized_since_unicode_10[] = {
    {0x558, 0x558, ""},     {0x58B, 0x58C, ""},     {0x5C8, 0x5C9, ""},     {0x7FD, 0x7FD, ""},
    {0x897, 0x89F, ""},     {0x8CA, 0x8D3, ""},     {0x9FE, 0x9FE, ""},     {0xC3C, 0xC3C, ""},
    {0xD3B, 0xD3C, ""},     {0xEBA, 0xEBA, ""},     {0x1715, 0x1715, ""},   {0x1ABF, 0x1AF0, ""},
    {0x1DF6, 0x1DFA, ""},   {0x209D, 0x209F, ""},   {0x32FF, 0x32FF, ""},   {0xA7F1, 0xA7F4, ""},
    {0xA82C, 0xA82C, ""},   {0xAB69, 0xAB69, ""},   {0x105C9, 0x105C9, ""}, {0x105E4, 0x105E4, ""},
    {0x10781, 0x10785, ""}, {0x10787, 0x107B0, ""}, {0x107B2, 0x107BF, ""}, {0x10D24, 0x10D27, ""},
    {0x10D69, 0x10D6D, ""}, {0x10EAB, 0x10EAC, ""}, {0x10ECB, 0x10ECF, ""}, {0x10EF0, 0x10EFB, ""},
    {0x10EFD, 0x10EFF, ""}, {0x10F46, 0x10F50, ""}, {0x10F82, 0x10F85, ""}, {0x11070, 0x11070, ""},
    {0x1133B, 0x1133B, ""}, {0x11383, 0x11383, ""}, {0x11385, 0x11385, ""}, {0x1138E, 0x1138E, ""},
    {0x11391, 0x11391, ""}, {0x113C5, 0x113C5, ""}, {0x113C7, 0x113C8, ""}, {0x113CE, 0x113D0, ""},
    {0x1145E, 0x1145E, ""}, {0x11839, 0x1183A, ""}, {0x11938, 0x11938, ""}, {0x1193D, 0x1193E, ""},
    {0x11943, 0x11943, ""}, {0x119E0, 0x119E0, ""}, {0x11A34, 0x11A34, ""}, {0x11A47, 0x11A47, ""},
    {0x11A99, 0x11A99, ""}, {0x11D42, 0x11D42, ""}, {0x11D44, 0x11D45, ""}, {0x11D97, 0x11D97, ""},
    {0x11F41, 0x11F42, ""}, {0x16121, 0x16128, ""}, {0x1612F, 0x1612F, ""}, {0x16D68, 0x16D6A, ""},
    {0x16FF0, 0x16FF1, ""}, {0x1B123, 0x1B126, ""}, {0x1CCD6, 0x1CCF9, ""}, {0x1D127, 0x1D128, ""},
    {0x1D250, 0x1D252, ""}, {0x1D25B, 0x1D25C, ""}, {0x1D25F, 0x1D25F, ""}, {0x1D280, 0x1D281, ""},
    {0x1D6A6, 0x1D6A6, ""}, {0x1DF95, 0x1DF95, ""}, {0x1DFCD, 0x1DFFF, ""}, {0x1E030, 0x1E06D, ""},
    {0x1E08F, 0x1E08F, ""}, {0x1E130, 0x1E136, ""}, {0x1E2AE, 0x1E2AE, ""}, {0x1E2EC, 0x1E2EF, ""},
    {0x1E4EC, 0x1E4EF, ""}, {0x1E5EE, 0x1E5EF, ""}, {0x1E6E3, 0x1E6E3, ""}, {0x1E6E6, 0x1E6E6, ""},
    {0x1E6EE, 0x1E6EF, ""}, {0x1E6F5, 0x1E6F5, ""}, {0x1F16C, 0x1F16C, ""}, {0x1FBF0, 0x1FBF9, ""},
};

/* Symbols that count as alphabetic, and the two joiners. */
static const code_range other_word_characters[] = {
    {0x200C, 0x200D, ""},   {0x24B6, 0x24E9, ""},   {0x1F130, 0x1F149, ""},
    {0x1F150, 0x1F169, ""}, {0x1F170, 0x1F189, ""},
};

/* Capitals of Unicode 16 and 17, and the small letter of the first. */
static const struct {
    int32_t first, last, lowercase;
} recent_capitals[] = {
    {0x1C89, 0x1C89, 0x1C8A},    {0xA7CB, 0xA7CB, 0x264},  {0xA7CC, 0xA7CC, 0xA7CD},
    {0xA7CE, 0xA7CE, 0xA7CF},    {0xA7D2, 0xA7D2, 0xA7D3}, {0xA7D4, 0xA7D4, 0xA7D5},
    {0xA7DA, 0xA7DA, 0xA7DB},    {0xA7DC, 0xA7DC, 0x19B},  {0x10D50, 0x10D65, 0x10D70},
    {0x16EA0, 0x16EB8, 0x16EBB},
};

static const code_range *find_range(const code_range *ranges, int32_t count, int32_t code)
{
    if (code < ranges[0].first)
        return NULL;
    while (count > 1) {
        int32_t half = count / 2;
        ranges += ranges[half].first <= code ? half : 0;
        count -= half;
    }
    return code <= ranges->last ? ranges : NULL;
}

#define FIND_RANGE(ranges, code) find_range(ranges, COUNT_OF(ranges), code)

int32_t previous_code(slice text, int64_t *position)
{
    while (is_continuation(text.bytes[--*position])) {
    }
    int64_t start = *position;
    return next_code(text, &start);
}

int64_t valid_utf8_size(slice text)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    int64_t size = 0;
    while (size < text.size) {
        int32_t code = 0;
        int64_t length =
            bytes[size] < 0x80 ? 1 : utf8proc_iterate(bytes + size, text.size - size, &code);
        if (length < 0)
            break;
        size += length;
    }
    return size;
}

static bool is_space(int32_t code)
{
    return (code >= '\t' && code <= '\r') || code == 0x85 ||
           utf8proc_category_string(code)[0] == 'Z';
}

int64_t skip_spaces(slice text, int64_t position)
{
    for (int64_t next = position; next < text.size && is_space(next_code(text, &next));)
        position = next;
    return position;
}

int64_t skip_spaces_backward(slice text, int64_t position)
{
    for (int64_t next = position; next > 0 && is_space(previous_code(text, &next));)
        position = next;
    return position;
}

bool is_word_character(int32_t code)
{
    const code_range *recent = FIND_RANGE(recent_characters, code);
    const char *category = recent ? recent->category : utf8proc_category_string(code);
    return strchr("LM", category[0]) || strstr("Nd Nl Pc", category) ||
           FIND_RANGE(other_word_characters, code);
}

int32_t lowercase_of(int32_t code)
{
    for (int i = 0; i < COUNT_OF(recent_capitals) && code >= recent_capitals[i].first; i++)
        if (code <= recent_capitals[i].last)
            return recent_capitals[i].lowercase + code - recent_capitals[i].first;
    return utf8proc_tolower(code);
}

bool is_too_new_to_normalize(int32_t code)
{
    return FIND_RANGE(normalized_since_unicode_10, code);
}

/* Printable bytes stand for themselves. The others, 0 to 32, 127 to 160 and 173, are numbered from
 * U+0100. */
int32_t code_of_byte(uint8_t byte)
{
    if (byte <= 32)
        return 0x100 + byte;
    if (byte >= 127 && byte <= 160)
        return 0x121 + byte - 127;
    return byte == 173 ? 0x143 : byte;
}

int32_t byte_of_code(int32_t code)
{
    if (code < 0x100)
        return code_of_byte((uint8_t)code) == code ? code : -1;
    if (code < 0x121)
        return code - 0x100;
    if (code < 0x143)
        return code - 0x121 + 127;
    return code == 0x143 ? 173 : -1;
}
