#include "base/system_file.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

FILE *system_file_open(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* As integers, since strtod() would take the comma of "0,64" for some locales' decimal point. */
static double number_at(const char *text, int index)
{
    for (char *end;; text = end) {
        long long number = strtoll(text, &end, 10);
        if (end == text)
            return NAN;
        if (index-- == 0)
            return (double)number;
    }
}

double system_file_number(const char *folder, const char *name, const char *key, int index)
{
    FILE *file = system_file_open(folder, name);
    if (!file)
        return NAN;
    double number = NAN;
    for (char line[256]; isnan(number) && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            number = number_at(line + strlen(key), index);
    fclose(file);
    return number;
}
