/* Checking, before a run starts, that its outputs can be written and destroy nothing. */
#include "base/folders.h"
#include "models/saved_run.h"
#include "trainer/options.h"
#include "trainer/ranks.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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

/* An empty file, as mktemp(1) makes, has nothing to lose. */
static bool has_contents(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_size > 0;
}

bool is_metrics_log(const char *path)
{
    static const char expected[] = "{\"step\": ";
    char start[sizeof expected] = "";
    FILE *file = fopen(path, "re");
    bool matches = file && fgets(start, sizeof start, file) && strcmp(start, expected) == 0;
    if (file)
        fclose(file);
    return matches;
}

/* No data set or model has a page among its files. */
static bool is_page(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, ".html") == 0;
}

typedef struct output {
    const char *option, *path;
    /* Whether the file is an earlier output of this kind, which an input's folder may well hold. */
    bool (*is_earlier_one)(const char *path);
    bool may_replace; /* even without `overwrite` */
} output;

static bool would_destroy(const output *self, const char *input)
{
    return has_contents(self->path) &&
           (is_same_file(self->path, input) ||
            (lies_in(self->path, input) && !self->is_earlier_one(self->path)));
}

/* Refuses what not even `overwrite` allows. */
static amp_status check_spares(const output *outputs, int index, const char *const *inputs,
                               const char *const spared[OWN_INPUTS])
{
    const output *self = &outputs[index];
    bool destroys = false;
    for (int i = 0; i < OWN_INPUTS; i++)
        destroys = destroys || would_destroy(self, spared[i]);
    for (; inputs && *inputs; inputs++)
        destroys = destroys || would_destroy(self, *inputs);
    if (destroys)
        return FAIL(AMP_ERR_ARGUMENT, "`%s` %s would overwrite a part of the data or the model",
                    self->option, self->path);
    if (self->is_earlier_one != is_saved_run && is_saved_run(self->path))
        return FAIL(AMP_ERR_ARGUMENT, "`%s` %s would overwrite a saved run", self->option,
                    self->path);
    for (int other = 0; other < index; other++)
        if (is_same_place(self->path, outputs[other].path))
            return FAIL(AMP_ERR_ARGUMENT, "`%s` %s would overwrite the file of `%s`", self->option,
                        self->path, outputs[other].option);
    return AMP_OK;
}

static amp_status check_is_free(const output *self)
{
    if (self->may_replace || !has_contents(self->path))
        return AMP_OK;
    return FAIL(AMP_ERR_ARGUMENT,
                "`%s` %s: %s; choose another path, or give `overwrite` to replace it", self->option,
                self->path,
                is_saved_run(self->path) ? "holds a saved run, which `resume` would go on with"
                                         : "the file exists");
}

amp_status claim_outputs(const amp_trainer_options *options, const char *const spared[OWN_INPUTS],
                         amp_path_lock *locks[OUTPUT_KINDS])
{
    const char *save = options->save, *log = options->log, *resume = options->resume;
    const output outputs[OUTPUT_KINDS] = {
        {"save", save, is_saved_run, save && is_same_file(save, resume)},
        {"report", options->report, is_page, false},
        {"log", log, is_metrics_log, log && resume && has_contents(log) && is_metrics_log(log)},
    };
    for (int i = 0; i < OUTPUT_KINDS; i++) {
        if (!outputs[i].path)
            continue;
        TRY(amp_safetensors_check_writable(outputs[i].path));
        TRY(check_spares(outputs, i, options->inputs, spared));
        /* The lock comes first, so that no other run writes the file after we have looked. */
        if (!(locks[i] = amp_path_lock_new(outputs[i].path)))
            return last_error();
        if (!options->overwrite)
            TRY(check_is_free(&outputs[i]));
    }
    return AMP_OK;
}

amp_status amp_trainer_check(const amp_trainer_options *options, const char *device)
{
    TRY(CHECK_POINTER(device));
    TRY(amp_error_stuck());
    amp_scope scope = amp_scope_begin();
    run_options run;
    amp_path_lock *locks[OUTPUT_KINDS];
    if (options_read(&run, options, device) == AMP_OK && own_rank() == 0)
        claim_outputs(&run.given, (const char *[OWN_INPUTS]){NULL}, locks);
    return amp_scope_end(scope);
}
