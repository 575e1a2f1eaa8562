/* Running the program as a user does. */
#ifndef AMPKIT_TESTS_PROGRAM_H
#define AMPKIT_TESTS_PROGRAM_H

#include "support/check.h"

#include <jansson.h>

typedef struct outcome {
    int status;
    char out[1 << 16], err[1 << 16];
} outcome;

/* Each takes the arguments as a printf format, for the shell to split. An outcome lasts
 * until the next call. */
#define FORMATTED __attribute__((format(printf, 1, 2)))

FORMATTED const outcome *ampkit(const char *format, ...);

/* Adds --json, expects success, and parses the output strictly. The result is never freed. */
FORMATTED const json_t *ampkit_json(const char *format, ...);

/* With standard error on a terminal of that width. */
const outcome *ampkit_on_terminal(int columns, const char *arguments);

/* Each fails the test unless the key is there with that type. */
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);
double loss_at(const json_t *report, int step);

int count_of(const char *text, const char *part);

void assert_holds(const char *text, const char *part);

/* The program ended so, with no output but one line on standard error that holds `part`. */
void assert_refused(const outcome *result, int status, const char *part);

#endif
