#include "data/json_line.h"

#include "base/text.h"

#include <string.h>

static size_t string_length(const char *string)
{
    size_t length = 1;
    while (string[length] && string[length] != '"')
        length += string[length] == '\\' && string[length + 1] ? 2 : 1;
    return length + (string[length] == '"');
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

/* Python writes NaN and Infinity, as for a missing score, and JSON has neither. */
static amp_text *with_null_for_nonfinite(const char *line)
{
    amp_text *text = text_new("", 0);
    for (size_t length = 0; *line; line += length) {
        length = *line == '"' ? string_length(line) : strcspn(line, "\"{}[]:, \t");
        length += length == 0;
        if (is_word(line, length, "NaN") || is_word(line, length, "Infinity") ||
            is_word(line, length, "-Infinity"))
            text_append(text, "null", 4);
        else
            text_append(text, line, (int64_t)length);
    }
    return text;
}

static json_t *refuse(const char *line, const json_error_t *error)
{
    const char *start = line + strspn(line, " \t");
    if (*start == '[')
        return FAIL_NULL(AMP_ERR_FORMAT,
                         "starts a JSON array, and JSONL has one object on each line; "
                         "jq -c '.[]' turns an array of objects into that (for a plain text, give "
                         "`format` text)");
    if (*start == '{' && start[1 + strspn(start + 1, " \t")] == '\0')
        return FAIL_NULL(AMP_ERR_FORMAT, "starts an object that goes on, and JSONL has one on each "
                                         "line; jq -c . turns a file into that");
    if (*start != '{')
        return FAIL_NULL(AMP_ERR_FORMAT, "is no JSON object, as each line of JSONL must be");
    return FAIL_NULL(AMP_ERR_FORMAT, "is not valid JSON: column %d: %s", error->column,
                     error->text);
}

json_t *json_object_from_line(const char *line)
{
    json_error_t error;
    json_t *json = json_from_text(line, (int64_t)strlen(line), &error);
    if (!json) {
        const amp_text *finite = with_null_for_nonfinite(line);
        json = finite ? json_from_text(finite->data, finite->size, &error) : NULL;
    }
    if (json_is_object(json))
        return json;
    json_decref(json);
    return refuse(line, &error);
}
