/* JSON that stays valid whatever goes into it. */
#ifndef AMPKIT_CLI_OUTPUT_JSON_H
#define AMPKIT_CLI_OUTPUT_JSON_H

#include <ampkit/tensor.h>

#include <jansson.h>

/* null for inf and NaN, which JSON cannot spell. */
json_t *json_from_number(double number);

/* Bytes that are not UTF-8 become U+FFFD, and NULL becomes null. */
json_t *json_from_text(const char *text);
json_t *json_from_bytes(const char *text, int64_t bytes);

/* The number at `key`, or NaN. */
double json_number_at(const json_t *object, const char *key);

/* The string at `key`, or "". */
const char *json_text_at(const json_t *object, const char *key);

/* A flat array. */
json_t *json_from_tensor(const amp_tensor *integers);

/* Takes over both, and gives the array back, or NULL if either is NULL. */
json_t *json_appended(json_t *array, json_t *value);

/* Takes it over, and prints it as one line to standard output. NULL is a failure. */
bool json_print(json_t *object);

#endif
