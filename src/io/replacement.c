#include "io/replacement.h"

#include "base/memory.h"
#include "base/scope.h"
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

/* Each makes the temporary name, or fails with errno set. */
static bool create_named(amp_replacement *self)
{
    self->descriptor = openat(self->folder, self->temporary_name,
                              O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return self->descriptor >= 0;
}

static bool link_unnamed(amp_replacement *self)
{
    char unnamed[sizeof OWN_DESCRIPTORS + 16];
    snprintf(unnamed, sizeof unnamed, OWN_DESCRIPTORS "/%d", self->descriptor);
    return linkat(AT_FDCWD, unnamed, self->folder, self->temporary_name, AT_SYMLINK_FOLLOW) == 0;
}

static amp_status take_temporary_name(amp_replacement *self, bool (*make)(amp_replacement *))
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
static amp_status create_temporary(amp_replacement *self)
{
    if (access(OWN_DESCRIPTORS, X_OK) == 0)
        self->descriptor = openat(self->folder, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
    return self->descriptor >= 0 ? AMP_OK : take_temporary_name(self, create_named);
}

static amp_status open_folder(amp_replacement *self)
{
    TRY(path_follow_links(self->path, self->target));
    char *folder = path_folder(self->target);
    if (!folder)
        return AMP_ERR_MEMORY;
    self->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    amp_status status = self->folder >= 0 ? AMP_OK : CANNOT_WRITE(self);
    free(folder);
    return status;
}

/* Not every user may give a file away, and not every file system has owners and modes. */
static void keep_permissions(int descriptor, const struct stat *old)
{
    mode_t mode = old->st_mode & PERMISSIONS;
    /* Another group must not get the rights of the old one. */
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(descriptor, mode);
}

static amp_status begin(amp_replacement *self, const char *path)
{
    self->folder = self->descriptor = -1;
    self->path = memory_copy_text(path);
    if (!self->path)
        return AMP_ERR_MEMORY;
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
        keep_permissions(self->descriptor, &old);
    return AMP_OK;
}

static void destroy_replacement(void *handle)
{
    amp_replacement *self = handle;
    if (self->temporary_name[0])
        unlinkat(self->folder, self->temporary_name, 0);
    if (self->descriptor >= 0)
        close(self->descriptor);
    if (self->folder >= 0)
        close(self->folder);
    free(self->path);
}

amp_replacement *amp_replacement_new(const char *path)
{
    if (require_pointer(path, "replacement_new", "the path") != AMP_OK)
        return NULL;
    amp_replacement *self = object_new(sizeof *self, destroy_replacement);
    if (self && begin(self, path) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

static amp_status require_open(const amp_replacement *self, const char *call)
{
    TRY(error_stuck());
    TRY(require_handle(self, call, "the file"));
    if (self->is_closed)
        return FILE_FAIL(AMP_ERR_STATE, self->path, "%s: it was committed, or a write failed",
                         call);
    return AMP_OK;
}

amp_status amp_replacement_write(amp_replacement *self, const void *data, int64_t bytes)
{
    TRY(require_open(self, "replacement_write"));
    self->is_closed = true; /* until this write is whole */
    if (bytes < 0 || (bytes > 0 && !data))
        return FAIL(AMP_ERR_ARGUMENT, "replacement_write: the data is NULL, or its size negative");
    for (int64_t done = 0; done < bytes;) {
        ssize_t put = write(self->descriptor, (const char *)data + done, (size_t)(bytes - done));
        if (put < 0 && errno != EINTR)
            return CANNOT_WRITE(self);
        done += put > 0 ? put : 0;
    }
    self->size += bytes;
    self->is_closed = false;
    return AMP_OK;
}

amp_status amp_replacement_commit(amp_replacement *self)
{
    TRY(require_open(self, "replacement_commit"));
    self->is_closed = true;
    if (fsync(self->descriptor) != 0)
        return CANNOT_WRITE(self);
    if (!self->temporary_name[0])
        TRY(take_temporary_name(self, link_unnamed));
    if (renameat(self->folder, self->temporary_name, self->folder, path_name(self->target)) != 0)
        return CANNOT_WRITE(self);
    self->temporary_name[0] = '\0';
    /* EINVAL is from a file system that does not sync folders. */
    if (fsync(self->folder) != 0 && errno != EINVAL)
        return SYSTEM_FAIL(self->path, "was written, but its folder cannot be synced");
    return AMP_OK;
}
