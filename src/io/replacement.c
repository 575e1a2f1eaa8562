#include "io/replacement.h"

#include "base/memory.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_WRITE(self) SYSTEM_FAIL((self)->path, "cannot be written")
#define OWN_DESCRIPTORS "/proc/self/fd"

enum { NEW_FILE_MODE = 0666, PERMISSIONS = 0777, MAX_NAMES_TRIED = 1000 };

static const char *target_name(const replacement *self)
{
    const char *slash = strrchr(self->target, '/');
    return slash ? slash + 1 : self->target;
}

/* Each makes the temporary name, or fails with errno set. */
static bool create_named(replacement *self)
{
    self->descriptor = openat(self->folder, self->temporary_name,
                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return self->descriptor >= 0;
}

static bool link_unnamed(replacement *self)
{
    char unnamed[sizeof OWN_DESCRIPTORS + 16];
    snprintf(unnamed, sizeof unnamed, OWN_DESCRIPTORS "/%d", self->descriptor);
    return linkat(AT_FDCWD, unnamed, self->folder, self->temporary_name, AT_SYMLINK_FOLLOW) == 0;
}

static amp_status take_temporary_name(replacement *self, bool (*make)(replacement *))
{
    for (int attempt = 0; attempt < MAX_NAMES_TRIED; attempt++) {
        snprintf(self->temporary_name, sizeof self->temporary_name, ".ampkit-%ld-%d.partial",
                 (long)getpid(), attempt);
        if (make(self))
            return AMP_OK;
        if (errno != EEXIST)
            break;
    }
    self->temporary_name[0] = '\0';
    return CANNOT_WRITE(self);
}

/* A file with no name vanishes with its process, so a save that is killed leaves nothing behind.
 * Not every file system has them. */
static amp_status create_temporary(replacement *self)
{
    if (access(OWN_DESCRIPTORS, X_OK) == 0)
        self->descriptor =
            openat(self->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
    return self->descriptor >= 0 ? AMP_OK : take_temporary_name(self, create_named);
}

static amp_status open_folder(replacement *self)
{
    if (!realpath(self->path, self->target)) {
        if (errno != ENOENT || !*self->path)
            return CANNOT_WRITE(self);
        snprintf(self->target, sizeof self->target, "%s", self->path);
    }
    char *folder = path_folder(self->target);
    if (!folder)
        return AMP_ERR_MEMORY;
    self->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    amp_status status = self->folder >= 0 ? AMP_OK : CANNOT_WRITE(self);
    free(folder);
    return status;
}

amp_status replacement_begin(replacement *self, const char *path)
{
    *self = (replacement){.path = path, .folder = -1, .descriptor = -1};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* A rename would take the place of a device or a read-only file without asking. */
    if (exists && !S_ISREG(old.st_mode))
        return FILE_FAIL(AMP_ERR_IO, path, "cannot be written: it is %s",
                         S_ISDIR(old.st_mode) ? "a folder" : "not a regular file");
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return CANNOT_WRITE(self);
    TRY(open_folder(self));
    TRY(create_temporary(self));
    if (exists)
        fchmod(self->descriptor, old.st_mode & PERMISSIONS); /* where there are any to keep */
    return AMP_OK;
}

amp_status replacement_write(const replacement *self, const void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t put = write(self->descriptor, (const char *)data + done, (size_t)(bytes - done));
        if (put < 0 && errno != EINTR)
            return CANNOT_WRITE(self);
        done += put > 0 ? put : 0;
    }
    return AMP_OK;
}

amp_status replacement_commit(replacement *self)
{
    if (fsync(self->descriptor) != 0)
        return CANNOT_WRITE(self);
    if (!self->temporary_name[0])
        TRY(take_temporary_name(self, link_unnamed));
    if (renameat(self->folder, self->temporary_name, self->folder, target_name(self)) != 0)
        return CANNOT_WRITE(self);
    self->temporary_name[0] = '\0';
    /* EINVAL is from a file system that does not sync folders. */
    if (fsync(self->folder) != 0 && errno != EINVAL)
        return SYSTEM_FAIL(self->path, "was written, but its folder cannot be synced");
    return AMP_OK;
}

void replacement_end(replacement *self)
{
    if (self->temporary_name[0])
        unlinkat(self->folder, self->temporary_name, 0);
    if (self->descriptor >= 0)
        close(self->descriptor);
    if (self->folder >= 0)
        close(self->folder);
}
