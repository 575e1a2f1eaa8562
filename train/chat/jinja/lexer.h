/* Splits a template into tokens, with Jinja's trim_blocks and lstrip_blocks. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_LEXER_H
#define AMPKIT_TRAIN_CHAT_JINJA_LEXER_H

#include "chat/jinja/value.h"

typedef enum lexeme_kind {
    LEXEME_END,
    LEXEME_DATA,   /* text outside tags */
    LEXEME_SYMBOL, /* an operator, or a tag's delimiter without its sign */
    LEXEME_NAME,
    LEXEME_LITERAL /* a string or a number */
} lexeme_kind;

typedef struct lexeme {
    lexeme_kind kind;
    int32_t line;
    string text;
    value literal;
} lexeme;

/* An array that ends with LEXEME_END, and does not refer to `source`. */
const lexeme *jinja_lex(sandbox *box, string source);

#endif
