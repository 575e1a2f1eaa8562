/* Parsing tokenizer.json. Nearly all of it is the vocabulary and the merges, whose tree in Jansson
 * would take most of the time and ten times the file's memory. So those two are scanned in place.
 */
#ifndef AMPKIT_TRAIN_TOKENIZER_TOKENIZER_FILE_H
#define AMPKIT_TRAIN_TOKENIZER_TOKENIZER_FILE_H

#include "tokenizer/fields.h"

/* A place in JSON that is valid UTF-8 and has a NUL after it. */
typedef struct scanner {
    const char *text;
    int64_t position;
    int64_t max_members;  /* of the array or object at which it was placed */
    json_t *unescaped[2]; /* the last strings that had escapes */
} scanner;

typedef struct tokenizer_file {
    json_t *root;          /* with null for these two */
    scanner vocab, merges; /* at an empty text if the model lacks them */
} tokenizer_file;

/* Fills in a zeroed struct, which borrows `text` and must be freed even after an error. Errors
 * name the file `name`. */
amp_status tokenizer_file_parse(tokenizer_file *self, slice text, const char *name);
void tokenizer_file_free(tokenizer_file *self);

/* Each skips white space, and then takes what it is named for if that is next. */
bool scan_mark(scanner *self, char mark);
bool scan_count(scanner *self, int64_t *value);

/* The string lasts while one more is scanned. */
bool scan_string(scanner *self, slice *value);

/* Records AMP_ERR_FORMAT with the line, and what was `expected` there. */
amp_status scan_error(const scanner *self, const char *expected);

#endif
