#include "export/staging.h"

#include "models/saved_run.h"

#include <ampkit/files.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct staging {
    amp_handle handle;
    file_path folder, work; /* `work` is in the folder, and holds "new" and "old" */
    int descriptor;         /* of the folder, and locked against another export */
    staging_rules rules;
    bool is_committed, made_folder;
};

/* All that some reader takes for a part of a folder's model, and so could mix with the new one. The
 * configurations leave first and arrive last, so that a folder that is half done does not load. */
static const char *const MODEL_FILES[] = {
    "adapter_config.json",
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.jinja",
    "chat_template.json",
    "model.safetensors",
    "model.safetensors.index.json",
    "model-[0-9]*-of-[0-9]*.safetensors",
    "model.safetensors-[0-9]*-of-[0-9]*.safetensors",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
    "pytorch_model-[0-9]*-of-[0-9]*.bin",
    "adapter_model.safetensors",
    "adapter_model.bin",
};

/* ---- Listing a model's files ---- */

typedef struct listing {
    struct dirent **entries; /* in the order of MODEL_FILES */
    int count;
} listing;

static int32_t rank_of(const struct dirent *entry)
{
    for (int32_t i = 0; i < COUNT_OF(MODEL_FILES); i++)
        if (fnmatch(MODEL_FILES[i], entry->d_name, 0) == 0)
            return i;
    return -1;
}

static int is_model_file(const struct dirent *entry)
{
    return rank_of(entry) >= 0;
}

static int is_adapter_file(const struct dirent *entry)
{
    return is_model_file(entry) && fnmatch("adapter_*", entry->d_name, 0) == 0;
}

static int by_rank(const struct dirent **a, const struct dirent **b)
{
    return rank_of(*a) - rank_of(*b);
}

/* The count is -1, with errno set, if the folder cannot be read. */
static listing list_model_files(const char *folder, bool adapter_only)
{
    listing found = {0};
    found.count =
        scandir(folder, &found.entries, adapter_only ? is_adapter_file : is_model_file, by_rank);
    return found;
}

static void free_listing(listing *found)
{
    for (int i = 0; i < found->count; i++)
        free(found->entries[i]);
    free((void *)found->entries);
}

static file_path path_of(const char *folder, const listing *found, int index)
{
    return format_path("%s/%s", folder, found->entries[index]->d_name);
}

/* ---- Checks ---- */

static amp_status check_old_file(const char *path, bool overwrite)
{
    struct stat status;
    if (!overwrite)
        return FAIL(AMP_ERR_STATE, "%s: exists, and an export replaces it only with `overwrite`",
                    path);
    if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode))
        return AMP_OK;
    if (!S_ISREG(status.st_mode))
        return FAIL(AMP_ERR_IO, "%s: cannot be replaced: it is not a regular file", path);
    if (is_saved_run(path))
        return FAIL(AMP_ERR_STATE, "%s: is a saved run, which an export does not replace", path);
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0
               ? AMP_OK
               : FAIL_ERRNO(path, "cannot be replaced");
}

static amp_status check_old_files(const char *folder, const listing *old, bool overwrite)
{
    if (old->count < 0)
        return FAIL_ERRNO(folder, "cannot be read");
    for (int i = 0; i < old->count; i++)
        TRY(check_old_file(path_of(folder, old, i).text, overwrite));
    return AMP_OK;
}

/* `existing` is the folder, or the nearest thing above it. */
static amp_status check_place(const char *folder, const char *existing)
{
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(existing, real) || stat(real, &status) != 0)
        return FAIL_ERRNO(folder, "cannot be written");
    if (!S_ISDIR(status.st_mode))
        return FAIL(AMP_ERR_IO, "%s: cannot be written: %s is not a folder", folder, existing);
    if (fnmatch("*/models--*/snapshots/*", real, 0) == 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: is in the hub's cache, which only downloads may change",
                    folder);
    return faccessat(AT_FDCWD, real, W_OK | X_OK, AT_EACCESS) == 0
               ? AMP_OK
               : FAIL_ERRNO(folder, "cannot be written");
}

amp_status staging_check(const char *folder, staging_rules rules)
{
    if (!folder[0])
        return FAIL(AMP_ERR_ARGUMENT, "the folder of an export needs a name");
    file_path existing = format_path("%s", folder);
    struct stat status;
    while (lstat(existing.text, &status) != 0 && (errno == ENOENT || errno == ENOTDIR) &&
           strcmp(existing.text, ".") != 0)
        existing = parent_folder(existing.text);
    TRY(check_place(folder, existing.text));
    if (strcmp(existing.text, folder) != 0)
        return AMP_OK;
    listing old = list_model_files(folder, rules.keep_base);
    amp_status result = check_old_files(folder, &old, rules.overwrite);
    free_listing(&old);
    return result;
}

/* ---- Writing ---- */

static file_path work_folder(const staging *self, const char *name)
{
    return format_path("%s/%s", self->work.text, name);
}

static void remove_model_files(const char *folder)
{
    listing found = list_model_files(folder, false);
    for (int i = 0; i < found.count; i++)
        unlink(path_of(folder, &found, i).text);
    free_listing(&found);
}

/* Old files that could not be put back stay in the work folder. */
static void destroy(void *handle)
{
    staging *self = handle;
    if (self->work.text[0]) {
        remove_model_files(work_folder(self, self->is_committed ? "old" : "new").text);
        rmdir(work_folder(self, "old").text);
        rmdir(work_folder(self, "new").text);
        rmdir(self->work.text);
    }
    if (self->descriptor >= 0)
        close(self->descriptor);
    if (self->made_folder && !self->is_committed)
        rmdir(self->folder.text);
}

static amp_status begin(staging *self, const char *folder, staging_rules rules)
{
    self->folder = format_path("%s", folder);
    self->rules = rules;
    self->descriptor = -1;
    TRY(staging_check(folder, rules));
    self->made_folder = access(folder, F_OK) != 0;
    TRY(make_folders(folder));
    self->descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->descriptor < 0)
        return FAIL_ERRNO(folder, "cannot be opened");
    if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(AMP_ERR_STATE, "%s: another export is writing to it", folder);
    file_path work = format_path("%s/.ampkit-XXXXXX", folder);
    if (!mkdtemp(work.text))
        return FAIL_ERRNO(folder, "cannot be written");
    self->work = work;
    TRY(make_folders(work_folder(self, "new").text));
    return make_folders(work_folder(self, "old").text);
}

staging *staging_new(const char *folder, staging_rules rules)
{
    amp_scope scope = amp_scope_begin();
    staging *self = amp_handle_new(sizeof *self, destroy);
    if (self)
        begin(self, folder, rules);
    return amp_scope_return(scope, self);
}

file_path staging_path(const staging *self, const char *name)
{
    return format_path("%s/new/%s", self->work.text, name);
}

amp_status staging_write(const staging *self, const char *name, const void *data, int64_t bytes)
{
    amp_scope scope = amp_scope_begin();
    amp_replacement *file = amp_replacement_new(staging_path(self, name).text);
    amp_replacement_write(file, data, bytes);
    amp_replacement_commit(file);
    return amp_scope_end(scope);
}

/* ---- Committing. A rename moves a symbolic link itself, and never touches its target. ---- */

static bool move(const listing *files, int index, const char *from, const char *to)
{
    return rename(path_of(from, files, index).text, path_of(to, files, index).text) == 0;
}

static amp_status exchange(const staging *self, const listing *old, const listing *fresh)
{
    const char *folder = self->folder.text;
    file_path old_folder = work_folder(self, "old"), new_folder = work_folder(self, "new");
    TRY(check_old_files(folder, old, self->rules.overwrite));
    if (fresh->count < 0)
        return FAIL(AMP_ERR_IO, "%s: cannot be read", new_folder.text);
    int removed = 0, waiting = fresh->count;
    while (removed < old->count && move(old, removed, folder, old_folder.text))
        removed++;
    while (removed == old->count && waiting > 0 &&
           move(fresh, waiting - 1, new_folder.text, folder))
        waiting--;
    /* EINVAL is from a file system that does not sync folders. */
    if (waiting == 0 && (fsync(self->descriptor) == 0 || errno == EINVAL))
        return AMP_OK;
    record_errno(folder, "cannot be written");
    for (; waiting < fresh->count; waiting++)
        move(fresh, waiting, folder, new_folder.text);
    while (removed > 0)
        move(old, --removed, old_folder.text, folder);
    return AMP_ERR_IO;
}

amp_status staging_commit(staging *self)
{
    listing fresh = list_model_files(work_folder(self, "new").text, false);
    listing old = list_model_files(self->folder.text, self->rules.keep_base);
    amp_status status = exchange(self, &old, &fresh);
    self->is_committed = status == AMP_OK;
    free_listing(&old);
    free_listing(&fresh);
    return status;
}
