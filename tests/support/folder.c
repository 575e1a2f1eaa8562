#include "support/folder.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX];

int enter_new_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/ampkit-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int leave_new_folder(void **state)
{
    (void)state;
    return chdir("/") != 0 || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 ? -1 : 0;
}

int entries_in_folder(void)
{
    int count = -2; /* "." and ".." */
    DIR *entries = opendir(folder);
    while (entries && readdir(entries))
        count++;
    if (entries)
        closedir(entries);
    return count;
}

bool same_bytes(const char *path, const char *other_path)
{
    FILE *a = fopen(path, "rb"), *b = fopen(other_path, "rb");
    bool same = a && b;
    while (same && !feof(a) && !ferror(a))
        same = fgetc(a) == fgetc(b);
    if (a)
        fclose(a);
    if (b)
        fclose(b);
    return same;
}
