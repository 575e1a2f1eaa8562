#include "data/idx_folder.h"

#include "data/dataset.h"
#include "failure.h"
#include "names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 64 };

bool idx_folder_check(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return FAIL("%s: not a folder; --data takes the folder that holds the IDX files", folder);
    if (access(folder, X_OK) == 0)
        return true;
    if (errno == ENOENT && strcmp(folder, FASHION_MNIST_FOLDER) == 0)
        return FAIL("%s: missing; install the package dataset-fashion-mnist, name a folder with "
                    "--data, or try --model recipe",
                    folder);
    return FAIL("%s: cannot be opened: %s", folder, strerror(errno));
}

/* The length of `folder` without the slashes that end it. */
static int stem_length(const char *folder)
{
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return (int)length;
}

static bool try_name(const char *folder, const char *inner, const char *name, char path[PATH_MAX])
{
    static const char *const suffixes[] = {"", ".gz"};
    for (int i = 0; i < COUNT_OF(suffixes); i++) {
        int length = snprintf(path, PATH_MAX, "%.*s/%s%s%s%s", stem_length(folder), folder, inner,
                              inner[0] ? "/" : "", name, suffixes[i]);
        struct stat status;
        if (length < PATH_MAX && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    }
    return false;
}

bool idx_folder_find(const char *folder, const char *split, const char *content, int ndim,
                     char path[PATH_MAX])
{
    char dashed[NAME_BYTES], dotted[NAME_BYTES];
    snprintf(dashed, sizeof dashed, "%s-%s-idx%d-ubyte", split, content, ndim);
    snprintf(dotted, sizeof dotted, "%s-%s.idx%d-ubyte", split, content, ndim);

    /* torchvision downloads into raw/, and some archivers give each file a folder of its name. */
    const char *const inner_folders[] = {"", "raw", dashed, dotted};
    for (int i = 0; i < COUNT_OF(inner_folders); i++)
        if (try_name(folder, inner_folders[i], dashed, path) ||
            try_name(folder, inner_folders[i], dotted, path))
            return true;
    return FAIL("%.*s/%s: missing, also as %s and with .gz", stem_length(folder), folder, dashed,
                dotted);
}
