#include "output_paths.h"

#include "failure.h"
#include "saved_run.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat a, b;
    return other_path && stat(path, &a) == 0 && stat(other_path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Writes the folder of `path`, and returns the name in it. */
static const char *split(const char *path, char *folder)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(folder, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

/* Even if the file is yet to be written. */
static bool is_same_place(const char *path, const char *other_path)
{
    char folder[PATH_MAX], other_folder[PATH_MAX];
    return is_same_file(path, other_path) ||
           (other_path && strcmp(split(path, folder), split(other_path, other_folder)) == 0 &&
            is_same_file(folder, other_folder));
}

/* By the path as it is written, since a model's folder may hold only links to its files. */
static bool lies_in(const char *path, const char *folder)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s%s", path[0] == '/' ? "" : "./", path);
    for (char *slash = strrchr(parent, '/'); slash; slash = strrchr(parent, '/')) {
        *slash = '\0';
        if (is_same_file(parent, folder))
            return true;
    }
    return false;
}

static bool is_saved_run(const char *path)
{
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    saved_run saved;
    if (file)
        saved_run_read(&saved, file);
    bool has_flags = file && saved.flags.of[FLAG_MODEL];
    amp_scope_end(scope);
    amp_error_clear();
    return has_flags;
}

/* An empty file, as mktemp(1) makes, has nothing to lose. */
static bool has_contents(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_size > 0;
}

/* `source` is a file, a folder or NULL. A folder may well hold earlier saves too. */
static bool would_destroy(const char *path, const char *source)
{
    return has_contents(path) &&
           (is_same_file(path, source) || (lies_in(path, source) && !is_saved_run(path)));
}

/* These two refuse what not even --overwrite allows. */
static bool save_spares_inputs(const run_settings *settings)
{
    const char *path = settings->save;
    return (!would_destroy(path, settings->data) && !would_destroy(path, settings->init)) ||
           WRONG_CALL("--save %s would overwrite a part of --data or --init", path);
}

static bool report_spares_inputs(const run_settings *settings)
{
    const char *path = settings->report, *suffix = strrchr(path, '.');
    /* No data set or model has a page among its files. */
    bool (*hits)(const char *, const char *) =
        suffix && strcmp(suffix, ".html") == 0 ? is_same_file : would_destroy;
    bool is_a_run = is_saved_run(path) || is_same_place(path, settings->save);
    return (!is_a_run && !hits(path, settings->data) && !hits(path, settings->init)) ||
           WRONG_CALL("--report %s would overwrite a saved run, or a part of --data or --init",
                      path);
}

static bool is_writable(const char *path)
{
    return succeeded(amp_safetensors_check_writable(path));
}

/* The lock comes first, so that no other run writes the file after we have looked. */
static bool claim(const run_settings *settings, flag_id id, bool may_replace)
{
    const char *path = settings->values.of[id];
    if (!amp_path_lock_new(path))
        return succeeded(amp_error_code());
    return may_replace || settings->overwrite || !has_contents(path) ||
           WRONG_CALL("--%s %s: %s; choose another path, or give --overwrite to replace it",
                      flags[id].name, path,
                      is_saved_run(path) ? "holds a saved run, which --resume would go on with"
                                         : "the file exists");
}

bool output_paths_claim(const run_settings *settings)
{
    const char *save = settings->save, *report = settings->report;
    return (!save || (is_writable(save) && save_spares_inputs(settings) &&
                      claim(settings, FLAG_SAVE, is_same_file(save, settings->resume)))) &&
           (!report || (is_writable(report) && report_spares_inputs(settings) &&
                        claim(settings, FLAG_REPORT, false)));
}
