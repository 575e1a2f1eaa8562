#include "data/idx_folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 64 };

amp_status idx_folder_check(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return FAIL(AMP_ERR_IO,
                    "%s: not a folder; `data` takes the folder that holds the IDX files", folder);
    if (access(folder, X_OK) == 0)
        return AMP_OK;
    return FAIL(AMP_ERR_IO, "%s: cannot be opened: %s", folder, strerror(errno));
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

typedef struct file_names {
    char dashed[NAME_BYTES], dotted[NAME_BYTES];
} file_names;

static file_names name_file(const char *split, const char *content, int ndim)
{
    file_names names;
    snprintf(names.dashed, NAME_BYTES, "%s-%s-idx%d-ubyte", split, content, ndim);
    snprintf(names.dotted, NAME_BYTES, "%s-%s.idx%d-ubyte", split, content, ndim);
    return names;
}

static bool search(const char *folder, file_names names, char path[PATH_MAX])
{
    /* torchvision downloads into raw/, and some archivers give each file a folder of its name. */
    const char *const inner_folders[] = {"", "raw", names.dashed, names.dotted};
    for (int i = 0; i < COUNT_OF(inner_folders); i++)
        if (try_name(folder, inner_folders[i], names.dashed, path) ||
            try_name(folder, inner_folders[i], names.dotted, path))
            return true;
    return false;
}

bool idx_folder_has_files(const char *folder)
{
    static const char *const splits[] = {"train", "t10k"};
    char path[PATH_MAX];
    for (int i = 0; i < COUNT_OF(splits); i++)
        if (search(folder, name_file(splits[i], "images", 3), path) ||
            search(folder, name_file(splits[i], "labels", 1), path))
            return true;
    return false;
}

amp_status idx_folder_find(const char *folder, const char *split, const char *content, int ndim,
                           char path[PATH_MAX])
{
    file_names names = name_file(split, content, ndim);
    if (search(folder, names, path))
        return AMP_OK;
    return FAIL(AMP_ERR_IO, "%.*s/%s: missing, also as %s and with .gz", stem_length(folder),
                folder, names.dashed, names.dotted);
}
