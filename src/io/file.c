#include "io/file.h"

#include "base/integer.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LFS_POINTER "version https://git-lfs"

enum { MAX_SHOWN_PATH = 200, MAX_LINKS = 40 };

const char *path_for_message(const char *path)
{
    size_t length = strlen(path);
    return length > MAX_SHOWN_PATH ? path + length - MAX_SHOWN_PATH : path;
}

void file_record_error(amp_status code, const char *path, const char *format, ...)
{
    char cause[sizeof error_thread_state()->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_record(code, "%s: %s", path_for_message(path), cause);
}

void file_record_errno(const char *path, const char *action)
{
    file_record_error(AMP_ERR_IO, path, "%s: %s", action, strerror(errno));
}

char *path_join(const char *folder, const char *name)
{
    size_t length = strlen(folder), size = length + strlen(name) + sizeof "/";
    char *path = memory_new(size, 1);
    if (path)
        snprintf(path, size, "%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "",
                 name);
    return path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *folder = memory_copy_text(slash ? path : ".");
    if (folder && slash)
        folder[slash - path + 1] = '\0';
    return folder;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

amp_status path_follow_links(const char *path, char target[PATH_MAX])
{
    char link[PATH_MAX];
    const char *next = path;
    int64_t folder = 0, length = (int64_t)strlen(path);
    for (int links = 0; links < MAX_LINKS && length > 0 && folder + length < PATH_MAX; links++) {
        memcpy(target + folder, next, (size_t)length);
        target[folder + length] = '\0';
        length = readlink(target, link, sizeof link);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? AMP_OK
                                                      : SYSTEM_FAIL(path, "cannot be written");
        next = link;
        folder = link[0] == '/' ? 0 : path_name(target) - target;
    }
    errno = length == 0 ? ENOENT : folder + length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return SYSTEM_FAIL(path, "cannot be written");
}

amp_status refuse_lfs_pointer(const char *path, const void *start, int64_t size)
{
    const size_t length = sizeof LFS_POINTER - 1;
    if (size >= (int64_t)length && memcmp(start, LFS_POINTER, length) == 0)
        return FILE_FAIL(AMP_ERR_FORMAT, path,
                         "is a Git LFS pointer, not the file itself; run 'git lfs pull'");
    return AMP_OK;
}

amp_status input_open(input_file *file, const char *path)
{
    *file = (input_file){.path = memory_copy_text(path), .descriptor = -1};
    if (!file->path)
        return AMP_ERR_MEMORY;
    /* Without O_NONBLOCK, a pipe would wait here for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return SYSTEM_FAIL(path, "cannot be opened");
    if (!S_ISREG(status.st_mode))
        return FILE_FAIL(AMP_ERR_IO, path, "is not a regular file");
    file->size = status.st_size;
    if (file->size == 0)
        return FILE_FAIL(AMP_ERR_FORMAT, path, "is empty");
    char start[sizeof LFS_POINTER];
    int64_t size = min_int(file->size, sizeof start);
    TRY(input_read(file, 0, start, size));
    return refuse_lfs_pointer(path, start, size);
}

amp_status input_read(const input_file *file, int64_t offset, void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)data + done, (size_t)(bytes - done), offset + done);
        if (got == 0)
            return FILE_FAIL(AMP_ERR_FORMAT, file->path, "was truncated while it was being read");
        if (got < 0 && errno != EINTR)
            return SYSTEM_FAIL(file->path, "cannot be read");
        done += got > 0 ? got : 0;
    }
    return AMP_OK;
}

void input_close(input_file *file)
{
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    file->path = NULL;
}
