/* From a name to a folder: a local path, else the hub, else the cache. */
#include "base/text.h"
#include "hub/parts.h"
#include "hub/pins.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const amp_hub_options DEFAULTS = {.size = sizeof DEFAULTS, .revision = "main"};

void amp_hub_options_init(amp_hub_options *options, size_t size)
{
    WRITE_STRUCT(options, size, DEFAULTS);
}

/* amp_error_code() also gives an old error that no longer sticks. */
static amp_status stuck_error(void)
{
    return amp_scope_end(amp_scope_begin());
}

/* The ref stays on an older snapshot for as long as that has a part that the new one lacks, so that
 * an interrupted update leaves a model that works offline. */
static amp_status update_ref(const hub_repo *repo)
{
    char old[SHA1_DIGITS + 1];
    if (strcmp(repo->options.revision, repo->commit) == 0)
        return AMP_OK;
    if (!cache_read_ref(repo, old))
        return cache_write_ref(repo);
    if (strcmp(old, repo->commit) == 0)
        return AMP_OK;
    for (int32_t part = 1; part & HUB_ALL_PARTS; part *= 2) {
        file_path missing_now, missing_before;
        TRY(parts_find_missing(repo, repo->commit, part, &missing_now));
        if (!missing_now.text[0])
            continue;
        TRY(parts_find_missing(repo, old, part, &missing_before));
        if (!missing_before.text[0])
            return AMP_OK;
    }
    return cache_write_ref(repo);
}

static amp_status use_hub(hub_repo *repo, int32_t parts)
{
    if (repo->settings.offline)
        return hub_set_problem(repo, "HF_HUB_OFFLINE forbids downloads");
    TRY(hub_find_commit(repo));
    TRY(parts_fetch(repo, parts));
    TRY(make_folders(cache_path(repo, "snapshots", repo->commit).text));
    return update_ref(repo);
}

/* `was_pinned` if the commit was settled before this call, and so cannot give way to an older. */
static amp_status use_cache(hub_repo *repo, int32_t parts, bool was_pinned)
{
    bool is_on_hub = repo->commit[0];
    file_path missing = {""};
    if (is_on_hub)
        TRY(parts_find_missing(repo, repo->commit, parts, &missing));
    if (!was_pinned && (!is_on_hub || missing.text[0]) && cache_read_ref(repo, repo->commit))
        TRY(parts_find_missing(repo, repo->commit, parts, &missing));
    if (!repo->commit[0])
        return FAIL(AMP_ERR_IO, "%s: no such file or folder, nor a cached model, and %s",
                    repo->name, repo->problem);
    if (missing.text[0])
        return FAIL(AMP_ERR_IO, "%s: %s is not in the cache, and %s", repo->name, missing.text,
                    repo->problem);
    if (!repo->settings.offline)
        emit_warning("%s: using the cached copy, since %s", repo->name, repo->problem);
    return AMP_OK;
}

/* A caller who names the commit that it got for "main" goes on with what is known of "main". */
static hub_pin find_pin(hub_repo *repo)
{
    const char *revision = repo->options.revision;
    repo->options.revision = DEFAULTS.revision;
    hub_pin pin = hub_pin_find(repo);
    if (strcmp(pin.commit, revision) == 0)
        return pin;
    repo->options.revision = revision;
    return hub_pin_find(repo);
}

static amp_status bring_parts(hub_repo *repo, int32_t parts)
{
    hub_pin pin = find_pin(repo);
    bool is_commit = hub_is_hash(repo->options.revision, SHA1_DIGITS);
    memcpy(repo->commit, is_commit ? repo->options.revision : pin.commit, sizeof repo->commit);
    if ((pin.parts & parts) == parts) {
        file_path missing;
        TRY(parts_find_missing(repo, repo->commit, parts, &missing));
        if (!missing.text[0])
            return AMP_OK;
    }
    bool was_pinned = repo->commit[0];
    if (use_hub(repo, parts) == AMP_OK)
        return hub_pin_add(repo, parts);
    TRY(stuck_error());
    TRY(use_cache(repo, parts, was_pinned));
    /* Later calls need not wait for a hub that is down. */
    return hub_pin_add(repo, HUB_ALL_PARTS);
}

static amp_status open_repo(hub_repo *repo)
{
    if (!repo->options.revision)
        repo->options.revision = DEFAULTS.revision;
    if (!hub_is_revision(repo->options.revision))
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%.128s\" is no branch, tag or commit", repo->name,
                    repo->options.revision);
    const char *name = repo->name, *slash = strchr(name, '/');
    snprintf(repo->folder_name, sizeof repo->folder_name, "models--%.*s%s%s",
             slash ? (int)(slash - name) : 0, name, slash ? "--" : "", slash ? slash + 1 : name);
    return hub_settings_read(&repo->settings);
}

static amp_text *resolve_on_hub(const char *name, int32_t parts, const amp_hub_options *options)
{
    hub_repo repo = {.name = name, .options = *options};
    amp_status status = open_repo(&repo);
    if (status == AMP_OK)
        status = bring_parts(&repo, parts);
    hub_disconnect(&repo);
    return status == AMP_OK ? text_format("%s", cache_path(&repo, "snapshots", repo.commit).text)
                            : NULL;
}

static amp_text *resolve(const char *name, int32_t parts, const amp_hub_options *options)
{
    struct stat status;
    if (stat(name, &status) == 0)
        return text_format("%s", name);
    int cause = errno;
    bool is_absent = (cause == ENOENT || cause == ENOTDIR) && lstat(name, &status) != 0;
    if (is_absent && hub_is_model_name(name))
        return resolve_on_hub(name, parts, options);
    return FAIL_NULL(AMP_ERR_IO, "%s: cannot be opened: %s", name, strerror(cause));
}

amp_text *amp_hub_resolve(const char *name, int32_t parts, const amp_hub_options *options)
{
    amp_hub_options ours = DEFAULTS;
    if (CHECK_POINTER(name) != AMP_OK || READ_OPTIONS(ours, options) != AMP_OK)
        return NULL;
    if (parts <= 0 || (parts & ~HUB_ALL_PARTS))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: %d is no sum of amp_hub_part", __func__, parts);
    amp_scope scope = amp_scope_begin();
    return amp_scope_return(scope, stuck_error() ? NULL : resolve(name, parts, &ours));
}
