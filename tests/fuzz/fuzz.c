#include "fuzz.h"

#include "support/folder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void fuzz_check(bool holds, const char *text)
{
    if (!holds) {
        fprintf(stderr, "%s does not hold; the last error was: %s\n", text, amp_error_message());
        abort();
    }
}

static void remove_folder(void)
{
    leave_new_folder(NULL);
}

/* The working directory stays as it is, since libFuzzer leaves its findings there. */
static const char *own_folder(void)
{
    static char folder[PATH_MAX];
    char before[PATH_MAX];
    if (!folder[0])
        fuzz_require(getcwd(before, sizeof before) && enter_new_folder(NULL) == 0 &&
                     getcwd(folder, sizeof folder) && chdir(before) == 0 &&
                     atexit(remove_folder) == 0);
    return folder;
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", own_folder(), name);
    unlink(path); /* a file system may flush a file that is truncated and written again */
    FILE *file = fopen(path, "wb");
    fuzz_require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}
