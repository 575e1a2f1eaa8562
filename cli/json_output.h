/* JSON that stays valid whatever goes into it. */
#ifndef AMPKIT_CLI_JSON_OUTPUT_H
#define AMPKIT_CLI_JSON_OUTPUT_H

#include <stdbool.h>

#include <jansson.h>

/* null for inf and NaN, which JSON cannot spell. */
json_t *json_from_number(double number);

/* Bytes that are not UTF-8 become U+FFFD, and NULL becomes null. */
json_t *json_from_text(const char *text);

/* The number at `key`, or NaN. */
double json_number_at(const json_t *object, const char *key);

/* The string at `key`, or "". */
const char *json_text_at(const json_t *object, const char *key);

/* Prints one line to standard output. */
bool json_print(const json_t *object);

#endif
