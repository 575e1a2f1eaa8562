/* Sets of names: commands, flags, models and precisions. */
#ifndef AMPKIT_CLI_ARGUMENTS_NAMES_H
#define AMPKIT_CLI_ARGUMENTS_NAMES_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Gives name number `index`, and NULL past the last. */
typedef const char *name_set(int32_t index);

/* The number of `word` in the set, or -1. */
int names_find(name_set *names, const char *word);

/* The name that `word` misspells or abbreviates, or NULL if none is close. */
const char *names_nearest(name_set *names, const char *word);

typedef struct name_list {
    char text[128];
} name_list;

/* Such as "fp32, bf16 or fp16". */
name_list names_list(name_set *names);

#endif
