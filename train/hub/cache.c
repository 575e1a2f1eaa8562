/* huggingface_hub's layout. A model's folder has
 *
 *     blobs/HASH               a file's contents
 *     snapshots/COMMIT/FILE    a link to its blob
 *     refs/REVISION            the commit of a branch or a tag
 *     .no_exist/COMMIT/FILE    empty, for a file that the commit lacks
 *     .not_found/COMMIT/FILE   ampkit's own: the same, on a mirror's word, and only for offline use
 */
#include "hub/repo.h"

#include <ampkit/files.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

file_path cache_path(const hub_repo *repo, const char *folder, const char *entry)
{
    return format_path("%s/%s/%s/%s", repo->settings.cache.text, repo->folder_name, folder, entry);
}

file_path cache_snapshot_path(const hub_repo *repo, const char *commit, const char *file)
{
    return cache_path(repo, "snapshots", format_path("%s/%s", commit, file).text);
}

/* By the nearest folder above it that exists. */
static bool can_create(const char *path)
{
    file_path folder = parent_folder(path);
    while (access(folder.text, F_OK) != 0 && strchr(folder.text + 1, '/'))
        folder = parent_folder(folder.text);
    return access(folder.text, W_OK) == 0;
}

/* Writes a small file, unless the cache is read-only there: its models can still be used. */
static amp_status write_note(const char *path, const char *text)
{
    if (!can_create(path) || (is_regular_file(path) && access(path, W_OK) != 0))
        return AMP_OK;
    TRY(make_folders(parent_folder(path).text));
    amp_scope scope = amp_scope_begin();
    amp_replacement *file = amp_replacement_new(path);
    amp_replacement_write(file, text, (int64_t)strlen(text));
    amp_replacement_commit(file);
    return amp_scope_end(scope);
}

bool cache_read_ref(const hub_repo *repo, char commit[SHA1_DIGITS + 1])
{
    FILE *file = fopen(cache_path(repo, "refs", repo->options.revision).text, "re");
    if (!file)
        return false;
    char text[SHA1_DIGITS + 2];
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    text[strcspn(text, "\r\n")] = '\0';
    if (!hub_is_hash(text, SHA1_DIGITS))
        return false;
    memcpy(commit, text, SHA1_DIGITS + 1);
    return true;
}

amp_status cache_write_ref(const hub_repo *repo)
{
    return write_note(cache_path(repo, "refs", repo->options.revision).text, repo->commit);
}

static file_path mark_path(const hub_repo *repo, const char *commit, const char *file,
                           hub_presence presence)
{
    return cache_path(repo, presence == HUB_ABSENT ? ".no_exist" : ".not_found",
                      format_path("%s/%s", commit, file).text);
}

bool cache_is_marked(const hub_repo *repo, const char *commit, const char *file,
                     hub_presence presence)
{
    return is_regular_file(mark_path(repo, commit, file, presence).text);
}

amp_status cache_mark_missing(const hub_repo *repo, const hub_file *file)
{
    file_path path = mark_path(repo, repo->commit, file->name, file->presence);
    return is_regular_file(path.text) ? AMP_OK : write_note(path.text, "");
}

amp_status cache_link_blob(const hub_repo *repo, const hub_file *file)
{
    file_path link = cache_snapshot_path(repo, repo->commit, file->name);
    if (is_regular_file(link.text))
        return AMP_OK;
    TRY(make_folders(parent_folder(link.text).text));
    unlink(link.text); /* it may dangle */
    if (symlink(format_path("../../blobs/%s", file->hash).text, link.text) == 0 || errno == EEXIST)
        return AMP_OK;
    /* On a file system with no links, a snapshot holds the file itself. */
    if ((errno == EPERM || errno == ENOTSUP || errno == ENOSYS) &&
        rename(cache_path(repo, "blobs", file->hash).text, link.text) == 0)
        return AMP_OK;
    return FAIL_ERRNO(link.text, "cannot be written");
}
