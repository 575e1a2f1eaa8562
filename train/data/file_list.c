#include "data/file_list.h"

#include "base/folders.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static amp_status add_file(file_list *files, const char *path)
{
    TRY(RESERVE(files->paths, files->capacity, files->count + 1));
    char *copy = copy_bytes(path, strlen(path) + 1);
    if (!copy)
        return AMP_ERR_MEMORY;
    files->paths[files->count++] = copy;
    return AMP_OK;
}

static amp_status add_folder(file_list *files, const char *folder);

/* Links are followed, and the system ends a circle of them with an error. */
static amp_status add_entry(file_list *files, const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a path");
    struct stat entry;
    amp_status status = AMP_OK;
    if (stat(path, &entry) != 0)
        status = FAIL(AMP_ERR_IO, "%s: cannot be opened: %s", path, strerror(errno));
    else if (S_ISDIR(entry.st_mode))
        status = add_folder(files, path);
    else if (!S_ISREG(entry.st_mode) || entry.st_size > 0)
        status = add_file(files, path);
    free(path);
    return status;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static amp_status add_folder(file_list *files, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, NULL);
    if (count < 0)
        return FAIL(AMP_ERR_IO, "%s: cannot be opened: %s", folder, strerror(errno));
    amp_status status = AMP_OK;
    for (int i = 0; i < count; i++) {
        if (status == AMP_OK)
            status = add_entry(files, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

amp_status file_list_find(file_list *files, const char *path)
{
    if (!is_folder(path))
        return add_file(files, path);
    TRY(add_folder(files, path));
    if (files->count == 0)
        return FAIL(AMP_ERR_FORMAT, "%s: holds no files, but for hidden or empty ones", path);
    qsort((void *)files->paths, (size_t)files->count, sizeof *files->paths, compare_paths);
    return AMP_OK;
}

amp_status refuse_if_read_with(const char *path, const char *folder)
{
    if (!is_folder(folder) || is_same_file(path, folder))
        return AMP_OK;
    file_list own = {0}, others = {0};
    amp_status status = file_list_find(&own, path);
    if (status == AMP_OK)
        status = file_list_find(&others, folder);
    for (int64_t i = 0; status == AMP_OK && i < others.count; i++)
        if (is_same_file(own.paths[0], others.paths[i]))
            status = FAIL(AMP_ERR_ARGUMENT,
                          "%s: is meant for validation, but would be trained on with the rest of "
                          "%s; move it out of there",
                          path, folder);
    file_list_free(&own);
    file_list_free(&others);
    return status;
}

void file_list_free(file_list *files)
{
    for (int64_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free((void *)files->paths);
    *files = (file_list){0};
}
