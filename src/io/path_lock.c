/* The lock is on a file of its own, since each replacement gives the path another inode. */
#include "base/object.h"
#include "base/scope.h"
#include "io/file.h"

#include <ampkit/files.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_FILE_MODE = 0666, MAX_ATTEMPTS = 100, NAME_BYTES_KEPT = NAME_MAX - sizeof "..lock" };

struct amp_path_lock {
    object object;
    int folder, descriptor;
    pid_t holder; /* 0 until it is held; a forked child must not remove the file */
    char name[NAME_MAX + 1];
};

static void destroy_lock(void *handle)
{
    amp_path_lock *self = handle;
    if (self->holder == getpid())
        unlinkat(self->folder, self->name, 0);
    if (self->descriptor >= 0)
        close(self->descriptor);
    if (self->folder >= 0)
        close(self->folder);
}

/* NFS locks only what is open for writing. But another user's file may not allow that. */
static bool open_lock_file(amp_path_lock *self)
{
    const int flags = O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    self->descriptor = openat(self->folder, self->name, O_RDWR | flags, LOCK_FILE_MODE);
    if (self->descriptor < 0 && errno == EACCES)
        self->descriptor = openat(self->folder, self->name, O_RDONLY | flags, LOCK_FILE_MODE);
    return self->descriptor >= 0;
}

/* The last holder may have removed the file between our open() and our flock(). */
static bool is_still_linked(const amp_path_lock *self)
{
    struct stat opened, named;
    return fstat(self->descriptor, &opened) == 0 &&
           fstatat(self->folder, self->name, &named, 0) == 0 && opened.st_ino == named.st_ino;
}

static amp_status open_folder(amp_path_lock *self, const char *path)
{
    char target[PATH_MAX], folder[PATH_MAX + 1];
    TRY(path_follow_links(path, target));
    const char *name = path_name(target);
    snprintf(self->name, sizeof self->name, ".%.*s.lock", NAME_BYTES_KEPT, name);
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - target), target);
    self->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return self->folder >= 0 ? AMP_OK : SYSTEM_FAIL(path, "cannot be written");
}

static amp_status acquire(amp_path_lock *self, const char *path)
{
    self->folder = self->descriptor = -1;
    TRY(open_folder(self, path));
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (!open_lock_file(self))
            return SYSTEM_FAIL(path, "cannot be locked");
        if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            break;
        if (is_still_linked(self)) {
            self->holder = getpid();
            return AMP_OK;
        }
        close(self->descriptor);
        self->descriptor = -1;
    }
    return FILE_FAIL(AMP_ERR_STATE, path, "is in use by another run");
}

amp_path_lock *amp_path_lock_new(const char *path)
{
    if (require_pointer(path, "path_lock_new", "the path") != AMP_OK)
        return NULL;
    amp_path_lock *self = object_new(sizeof *self, destroy_lock);
    if (self && acquire(self, path) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}
