/* One file's download: under huggingface_hub's lock, resumed, and verified before it is a blob. */
#include "hub/repo.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum { NEW_FILE_MODE = 0666, MAX_FAILURES = 4, LOCK_POLL_NS = 20 * 1000 * 1000 };
static const double SECONDS_BETWEEN_REPORTS = 0.1, MEBIBYTE = 1 << 20;

typedef struct download {
    hub_repo *repo;
    const hub_file *file;
    file_path blob, partial;
    int lock, output;
    bool is_locked;    /* false on a file system that has no locks */
    int64_t done;      /* the bytes in `partial` */
    bool is_receiving; /* whether this request's body has begun */
    amp_status status; /* of the receiver, which has recorded any error */
    double reported_at;
} download;

static int64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static amp_status report(download *self, int64_t done)
{
    const amp_hub_options *options = &self->repo->options;
    self->reported_at = seconds_now();
    if (!options->progress ||
        options->progress(self->file->name, done, self->file->size, options->user_data))
        return AMP_OK;
    return FAIL(AMP_ERR_CALLBACK, "%s: the download of %s was cancelled", self->repo->name,
                self->file->name);
}

/* The report of the whole size waits until the file is verified. */
static amp_status report_now_and_then(download *self, int64_t done)
{
    bool is_due = seconds_now() - self->reported_at >= SECONDS_BETWEEN_REPORTS;
    return is_due && done < self->file->size ? report(self, done) : AMP_OK;
}

/* ---- The lock ---- */

static amp_status open_lock(download *self, const char *path)
{
    const int flags = O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    if (self->lock >= 0)
        close(self->lock);
    self->lock = open(path, O_RDWR | flags, NEW_FILE_MODE);
    if (self->lock < 0 && errno == EACCES) /* another user's */
        self->lock = open(path, O_RDONLY | flags, NEW_FILE_MODE);
    return self->lock >= 0 ? AMP_OK : FAIL_ERRNO(path, "cannot be written");
}

/* Meanwhile it reports the holder's progress, and can be cancelled. */
static amp_status wait_for_lock(download *self)
{
    file_path path = format_path("%s/.locks/%s/%s.lock", self->repo->settings.cache.text,
                                 self->repo->folder_name, self->file->hash);
    TRY(make_folders(parent_folder(path.text).text));
    for (;;) {
        TRY(open_lock(self, path.text));
        struct stat status;
        self->is_locked = flock(self->lock, LOCK_EX | LOCK_NB) == 0;
        if (!self->is_locked && errno != EWOULDBLOCK)
            return AMP_OK;
        /* Some clients remove the file as they let go. */
        if (self->is_locked && (fstat(self->lock, &status) != 0 || status.st_nlink > 0))
            return AMP_OK;
        TRY(report_now_and_then(self, max_int(size_of(self->partial.text), 0)));
        nanosleep(&(struct timespec){.tv_nsec = LOCK_POLL_NS}, NULL);
    }
}

/* ---- Receiving ---- */

static amp_status cannot_write(const download *self)
{
    return FAIL(AMP_ERR_IO, "%s: %s cannot be written to %s: %s; HF_HOME chooses another place",
                self->repo->name, self->file->name, self->repo->settings.cache.text,
                strerror(errno));
}

static amp_status start_over(download *self)
{
    self->done = 0;
    return ftruncate(self->output, 0) == 0 ? AMP_OK : cannot_write(self);
}

/* A server may ignore the range that was asked for, and send it all. */
static amp_status begin_body(download *self, const http_reply *reply)
{
    self->is_receiving = true;
    if (reply->status == 200)
        return start_over(self);
    char expected[HTTP_FIELD_BYTES];
    snprintf(expected, sizeof expected, "bytes %lld-", (long long)self->done);
    if (strncmp(reply->range, expected, strlen(expected)) == 0)
        return AMP_OK;
    TRY(start_over(self));
    return FAIL(AMP_ERR_FORMAT, "%s: the hub sent another part of %s than was asked for",
                self->repo->name, self->file->name);
}

static amp_status store(download *self, const http_reply *reply, const char *data, size_t size)
{
    if (size > 0 && !self->is_receiving)
        TRY(begin_body(self, reply));
    if ((int64_t)size > self->file->size - self->done) {
        TRY(start_over(self));
        return FAIL(AMP_ERR_FORMAT, "%s: %s is longer than the %lld bytes that the hub announced",
                    self->repo->name, self->file->name, (long long)self->file->size);
    }
    for (const char *end = size ? data + size : data; data != end;) {
        ssize_t put = pwrite(self->output, data, (size_t)(end - data), self->done);
        if (put < 0 && errno != EINTR)
            return cannot_write(self);
        data += max_int(put, 0);
        self->done += max_int(put, 0);
    }
    return report_now_and_then(self, self->done);
}

static bool receive(void *context, const http_reply *reply, const char *data, size_t size)
{
    download *self = context;
    if (self->status == AMP_OK)
        self->status = store(self, reply, data, size);
    return self->status == AMP_OK;
}

/* A broken connection is tried again, for as long as the file gets further. */
static amp_status receive_rest(download *self)
{
    int64_t furthest = self->done;
    for (int32_t failures = 0; self->done < self->file->size;) {
        const http_request request = {.offset = self->done, .receive = receive, .context = self};
        http_reply reply = {0};
        self->is_receiving = false;
        amp_status status = hub_get(self->repo, self->file->name, request, &reply);
        TRY(self->status);
        if (self->done > furthest) {
            furthest = self->done;
            failures = 0;
        } else if (hub_is_transient(reply.status) && failures + 1 < MAX_FAILURES) {
            hub_back_off(failures++);
        } else {
            TRY(status);
            return hub_set_problem(self->repo, "%s ends after %lld of %lld bytes", self->file->name,
                                   (long long)self->done, (long long)self->file->size);
        }
    }
    return AMP_OK;
}

static amp_status verify(const download *self, bool *is_sound)
{
    char header[32], hex[DIGEST_HEX_BYTES];
    bool is_git = strlen(self->file->hash) == SHA1_DIGITS;
    int length = snprintf(header, sizeof header, "blob %lld", (long long)self->file->size);
    if (!self->repo->transport->digest(is_git ? "SHA1" : "SHA256", header,
                                       is_git ? (size_t)length + 1 : 0, self->output, hex))
        return FAIL(AMP_ERR_IO, "%s: cannot be read and hashed", self->partial.text);
    *is_sound = strcmp(hex, self->file->hash) == 0;
    return AMP_OK;
}

/* What an earlier run left may be the part that is damaged, so that gets a second try. */
static amp_status receive_verified(download *self)
{
    for (int32_t tries = self->done > 0 ? 2 : 1; tries > 0; tries--) {
        bool is_sound = false;
        TRY(receive_rest(self));
        TRY(verify(self, &is_sound));
        if (is_sound)
            return AMP_OK;
        TRY(start_over(self));
    }
    return FAIL(AMP_ERR_FORMAT, "%s: %s arrived with the wrong checksum, and was discarded",
                self->repo->name, self->file->name);
}

/* ---- The blob ---- */

static amp_status check_space(const download *self)
{
    struct statvfs disk;
    if (fstatvfs(self->output, &disk) != 0 || disk.f_blocks == 0)
        return AMP_OK;
    double needed = (double)(self->file->size - self->done);
    double available = (double)(geteuid() ? disk.f_bavail : disk.f_bfree) * (double)disk.f_frsize;
    if (needed <= available)
        return AMP_OK;
    return FAIL(AMP_ERR_IO,
                "%s: %s needs %.1f MiB, but the disk of %s has %.1f MiB free; HF_HOME chooses "
                "another place",
                self->repo->name, self->file->name, needed / MEBIBYTE,
                self->repo->settings.cache.text, available / MEBIBYTE);
}

static amp_status open_partial(download *self)
{
    TRY(make_folders(parent_folder(self->blob.text).text));
    /* With no lock, each thread of each machine needs a file of its own. */
    char host[HOST_NAME_MAX + 1] = "";
    if (!self->is_locked && gethostname(host, sizeof host - 1) == 0)
        self->partial = format_path("%s.%s-%ld.incomplete", self->blob.text, host, (long)gettid());
    self->output =
        open(self->partial.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, NEW_FILE_MODE);
    if (self->output < 0)
        return cannot_write(self);
    self->done = lseek(self->output, 0, SEEK_END);
    return self->done < 0 || self->done > self->file->size ? start_over(self) : AMP_OK;
}

static amp_status make_blob(download *self)
{
    TRY(open_partial(self));
    TRY(check_space(self));
    TRY(report_now_and_then(self, self->done));
    TRY(receive_verified(self));
    if (fsync(self->output) != 0 || rename(self->partial.text, self->blob.text) != 0)
        return cannot_write(self);
    return AMP_OK;
}

static amp_status download_locked(download *self)
{
    const hub_repo *repo = self->repo;
    TRY(wait_for_lock(self));
    bool is_new = size_of(self->blob.text) != self->file->size &&
                  !is_regular_file(cache_snapshot_path(repo, repo->commit, self->file->name).text);
    if (is_new)
        TRY(make_blob(self));
    TRY(cache_link_blob(repo, self->file));
    return is_new || self->reported_at > 0 ? report(self, self->file->size) : AMP_OK;
}

amp_status hub_download(hub_repo *repo, const hub_file *file)
{
    download self = {.repo = repo, .file = file, .lock = -1, .output = -1};
    self.blob = cache_path(repo, "blobs", file->hash);
    self.partial = format_path("%s.incomplete", self.blob.text);
    amp_status status = download_locked(&self);
    if (self.output >= 0) {
        if (self.done == 0 || !self.is_locked)
            unlink(self.partial.text);
        close(self.output);
    }
    if (self.lock >= 0) {
        flock(self.lock, LOCK_UN); /* a forked child would keep it past close() */
        close(self.lock);
    }
    return status;
}
