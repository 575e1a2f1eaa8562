#include "base/folders.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { NEW_FOLDER_MODE = 0777 };

file_path format_path(const char *format, ...)
{
    file_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

file_path parent_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? format_path("%.*s", (int)max_int(slash - path, 1), path) : format_path(".");
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_same_file(const char *path, const char *other_path)
{
    struct stat a, b;
    return other_path && stat(path, &a) == 0 && stat(other_path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool make_folder(const char *path)
{
    if (mkdir(path, NEW_FOLDER_MODE) == 0)
        return true;
    int cause = errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return false;
}

amp_status make_folders(const char *path)
{
    file_path partial = format_path("%s", path);
    for (char *slash = partial.text; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!make_folder(partial.text))
            return FAIL_ERRNO(partial.text, "cannot be made a folder");
        *slash = '/';
    }
    return make_folder(path) ? AMP_OK : FAIL_ERRNO(path, "cannot be made a folder");
}

void record_errno(const char *path, const char *what)
{
    record_error(AMP_ERR_IO, "%s: %s: %s", path, what, strerror(errno));
}
