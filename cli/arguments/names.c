#include "arguments/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 32, MAX_TYPOS = 2 };

int names_find(name_set *names, const char *word)
{
    for (int i = 0; names(i); i++)
        if (strcmp(names(i), word) == 0)
            return i;
    return -1;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, one row of its table at a time. */
static size_t edit_distance(const char *word, const char *name)
{
    size_t length = strnlen(name, MAX_NAME_LENGTH);
    size_t row[MAX_NAME_LENGTH + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*word) != name[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* "batch" for "batch-size", or "num-layers" for "layers". */
static bool one_holds_the_other(const char *word, const char *name)
{
    return smaller(strlen(word), strlen(name)) >= 3 && (strstr(name, word) || strstr(word, name));
}

const char *names_nearest(name_set *names, const char *word)
{
    const char *nearest = NULL;
    size_t least = 0;
    for (int i = 0; names(i); i++) {
        size_t distance = edit_distance(word, names(i));
        bool close = distance <= smaller(MAX_TYPOS, strlen(names(i)) / 2) ||
                     one_holds_the_other(word, names(i));
        if (close && (!nearest || distance < least)) {
            nearest = names(i);
            least = distance;
        }
    }
    return nearest;
}

name_list names_list(name_set *names)
{
    name_list list = {""};
    for (int i = 0; names(i); i++) {
        size_t used = strlen(list.text);
        const char *separator = names(i + 1) ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s%s", i ? separator : "", names(i));
    }
    return list;
}
