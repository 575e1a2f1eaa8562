/* From words to the flags' values, and from those to numbers. */
#include "arguments/flags.h"
#include "failure.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *flag_name(int32_t index)
{
    return index < FLAG_COUNT ? flags[index].name : NULL;
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

static bool find_flag(const char *word, int *id)
{
    if (strcmp(word, "-h") == 0)
        word = "--help";
    if (word[0] != '-')
        return USAGE_ERROR("'%s' follows no flag; see --help", word);

    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    *id = is_flag(typed) ? names_find(flag_name, typed + 2) : -1;
    if (*id >= 0)
        return true;
    const char *nearest = names_nearest(flag_name, typed + strspn(typed, "-"));
    if (nearest)
        return USAGE_ERROR("unknown flag '%s'; did you mean --%s?", typed, nearest);
    return USAGE_ERROR("unknown flag '%s'; see --help", typed);
}

/* Returns how many words the flag and its value take up; 0 after a failure. */
static int parse_flag(char *const *words, flag_values *values)
{
    int id = 0;
    if (!find_flag(words[0], &id))
        return 0;
    const flag_def *flag = &flags[id];
    const char *equals = strchr(words[0], '=');
    if (!flag->placeholder) {
        values->of[id] = "";
        return !equals || USAGE_ERROR("--%s takes no value", flag->name);
    }
    const char *value = equals ? equals + 1 : words[1];
    if (!value || !value[0] || (!equals && is_flag(value)))
        return USAGE_ERROR("--%s needs a value: %s", flag->name, flag->help);
    values->of[id] = value;
    return equals ? 1 : 2;
}

bool flags_parse(char *const *words, flag_values *values)
{
    *values = (flag_values){{NULL}};
    while (*words) {
        int taken = parse_flag(words, values);
        if (taken == 0)
            return false;
        words += taken;
    }
    return true;
}

/* A long double holds any seed. */
bool flag_texts_agree(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    char *a_end = NULL, *b_end = NULL;
    return strcmp(a, b) == 0 || (strtold(a, &a_end) == strtold(b, &b_end) && !*a_end && !*b_end);
}

/* ---- Values ---- */

static bool is_automatic(const flag_def *flag, const char *text)
{
    return flag->range->may_be_automatic && strcmp(text, AUTOMATIC) == 0;
}

static bool check_number(const flag_def *flag, const char *text)
{
    const value_range *range = flag->range;
    char *end = NULL;
    errno = 0;
    long double number =
        range->is_whole ? (long double)strtoll(text, &end, 10) : strtod(text, &end);
    if (is_automatic(flag, text) ||
        (*text && !*end && !errno && number >= range->least && number <= range->most))
        return true;
    if (range->is_whole)
        return USAGE_ERROR("--%s takes a whole number from %.0Lf to %.0Lf, not '%s'", flag->name,
                           range->least, range->most, text);
    return USAGE_ERROR("--%s takes %s, not '%s'", flag->name, range->description, text);
}

bool flags_check(const flag_values *values)
{
    for (int id = 0; id < FLAG_COUNT; id++) {
        const flag_def *flag = &flags[id];
        const char *text = values->of[id];
        if (text && flag->range && !check_number(flag, text))
            return false;
        if (text && flag->choices && names_find(flag->choices, text) < 0)
            return USAGE_ERROR("--%s takes %s, not '%s'", flag->name,
                               flag->takes ? flag->takes : names_list(flag->choices).text, text);
    }
    return true;
}

bool flags_check_needs(const flag_values *values)
{
    for (int id = 0; id < FLAG_COUNT; id++) {
        const flag_def *needed = flags[id].needs;
        if (values->of[id] && needed && !values->of[needed - flags])
            return USAGE_ERROR("--%s needs --%s%s%s", flags[id].name, needed->name,
                               needed->placeholder ? " " : "",
                               needed->placeholder ? needed->placeholder : "");
    }
    return true;
}

const char *flag_text(const flag_values *values, flag_id id)
{
    return values->of[id] ? values->of[id] : flags[id].fallback;
}

int64_t flag_integer(const flag_values *values, flag_id id, int64_t otherwise)
{
    const char *text = flag_text(values, id);
    return text && !is_automatic(&flags[id], text) ? strtoll(text, NULL, 10) : otherwise;
}

double flag_number(const flag_values *values, flag_id id, double otherwise)
{
    const char *text = flag_text(values, id);
    return text ? strtod(text, NULL) : otherwise;
}
