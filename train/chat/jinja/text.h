/* Python's strings, in UTF-8, whose bytes remember where they came from. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_TEXT_H
#define AMPKIT_TRAIN_CHAT_JINJA_TEXT_H

#include "chat/jinja/sandbox.h"

#include <string.h>

enum { TURN_GENERATION = -1, TURN_UNTRAINED = -2 };

typedef struct origin {
    int32_t source; /* the label of the input that the byte came from; 0 for the template's own */
    /* The turn (see `collection`) of the item that a loop was at when the byte was written; 0 for
     * none. In a template that has {% generation %}, TURN_UNTRAINED in the turn of such a
     * message, else TURN_GENERATION inside that tag and 0 outside. */
    int32_t turn;
} origin;

typedef struct string_builder {
    char *bytes;
    origin *origins; /* NULL unless the sandbox tracks them */
    int64_t size, capacity;
} string_builder;

typedef struct string {
    const char *bytes; /* never NULL, and with no NUL after them */
    int64_t size;
    const origin *origins; /* NULL for all zeros */
    string_builder *owner; /* NULL; or where string_concat() may extend it in place */
} string;

/* The arguments of a "%.*s" in an error. */
#define SHOWN(text) (int)min_int((text).size, 600), (text).bytes

static inline string string_of(const char *bytes)
{
    return (string){.bytes = bytes, .size = (int64_t)strlen(bytes)};
}

static inline bool string_equal(string a, string b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, (size_t)a.size) == 0;
}

static inline bool string_is(string text, const char *bytes)
{
    return string_equal(text, string_of(bytes));
}

/* Bytes `start` to `end`, with no copy. */
static inline string string_part(string text, int64_t start, int64_t end)
{
    return (string){text.bytes + start, end - start, text.origins ? text.origins + start : NULL,
                    text.owner};
}

static inline bool string_has_at(string text, int64_t at, string part)
{
    return at >= 0 && part.size <= text.size - at &&
           memcmp(text.bytes + at, part.bytes, (size_t)part.size) == 0;
}

/* ---- Building ---- */

void string_append(sandbox *box, string_builder *out, string text);
void string_append_c(sandbox *box, string_builder *out, const char *bytes);

/* Appends `text` in place of `replaced`, whose origin it takes. */
void string_append_for(sandbox *box, string_builder *out, string text, string replaced);
void string_append_character(sandbox *box, string_builder *out, int32_t code, string replaced);

string string_built(const string_builder *out);

/* Amortised linear in `b`, so that a template may gather its output in a variable. */
string string_concat(sandbox *box, string a, string b);

/* ---- Characters ---- */

/* Decodes the character at byte `*at`, and moves past it. */
int32_t string_next(string text, int64_t *at);

/* The byte at which the character before byte `at` starts. */
int64_t string_previous(string text, int64_t at);

int64_t string_length(sandbox *box, string text);

/* The byte at which character `index` starts, or the size. */
int64_t string_offset(sandbox *box, string text, int64_t index);

bool is_python_space(int32_t code);

/* ---- Operations ---- */

/* The byte of the first `part` at or after `from`, or of the last one that ends by `end`; or -1. */
int64_t string_find(sandbox *box, string text, string part, int64_t from);
int64_t string_find_last(sandbox *box, string text, string part, int64_t end);

enum { SIDE_LEFT = 1, SIDE_RIGHT = 2, SIDE_BOTH = 3 };

/* Of white space, if `characters` is NULL. */
string string_strip(sandbox *box, string text, const string *characters, int sides);

/* Jinja's `title` filter starts words after spaces and brackets, Python's after any non-letter. */
typedef enum { CASE_LOWER, CASE_UPPER, CASE_CAPITALIZE, CASE_TITLE, CASE_JINJA_TITLE } letter_case;

string string_change_case(sandbox *box, string text, letter_case wanted);
string string_escape_html(sandbox *box, string text);

#endif
