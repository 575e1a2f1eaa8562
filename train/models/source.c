#include "models/source.h"

#include "base/folders.h"
#include "models/peft.h"
#include "models/saved_run.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct request {
    amp_hub_options hub;
    int32_t parts; /* besides the configuration */
    bool is_base;  /* of an adapter */
} request;

/* ---- Paths ---- */

static bool exists(const char *path)
{
    struct stat status;
    return path && lstat(path, &status) == 0;
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* `name` inside `path` if that is a folder, and else beside it. */
static const char *near(const char *path, const char *name)
{
    int kept = (int)(last_name(path) - path);
    return amp_text_data(is_folder(path) && path[kept] ? text_format("%s/%s", path, name)
                                                       : text_format("%.*s%s", kept, path, name));
}

/* A file's own link stays, as the hub's cache links names to blobs that have no suffix. */
amp_text *lasting_path(const char *path)
{
    char folder[PATH_MAX];
    const char *here = near(path, ".");
    if (!here || !realpath(here, folder))
        return NULL;
    amp_text *whole =
        is_folder(path) ? text_format("%s", folder) : text_format("%s/%s", folder, last_name(path));
    json_t *utf8 = whole ? json_string(whole->data) : NULL;
    json_decref(utf8);
    return utf8 ? whole : NULL;
}

/* ---- The hub ---- */

typedef struct place {
    const char *name, *path;
    const char *commit; /* NULL unless it is on the hub */
} place;

static amp_status find_place(place *where, const char *name, const amp_hub_options *hub)
{
    const amp_text *path = amp_hub_resolve(name, AMP_HUB_CONFIG, hub);
    TRY(CHECK_HANDLE(path));
    bool is_local = strcmp(path->data, name) == 0;
    *where = (place){name, path->data, is_local ? NULL : last_name(path->data)};
    return AMP_OK;
}

/* After the configuration has been accepted, and from the same commit. */
static amp_status download_rest(const place *where, const request *wanted)
{
    if (!where->commit || !wanted->parts)
        return AMP_OK;
    amp_hub_options hub = wanted->hub;
    hub.revision = where->commit;
    return amp_hub_resolve(where->name, wanted->parts, &hub) ? AMP_OK : last_error();
}

static void note_weights(model_source *source, const place *where)
{
    source->weights = text_format("%s", where->path);
    source->origin.name =
        where->commit ? text_format("%s", where->name) : lasting_path(where->path);
    source->origin.commit = where->commit ? text_format("%s", where->commit) : NULL;
}

static void note_tokenizer(model_source *source, const char *path)
{
    const char *file = near(path, "tokenizer.json");
    if (!exists(file))
        return;
    int64_t length = last_name(file) - file;
    source->tokenizer_folder =
        length > 0 ? text_new(file, max_int(length - 1, 1)) : text_new(".", 1);
}

/* ---- Kinds of source ---- */

static amp_status open_name(model_source *source, const char *name, const request *wanted);

static amp_status open_transformers(model_source *source, const place *where, const request *wanted)
{
    const char *path = near(where->path, "config.json");
    const char *generation = near(where->path, "generation_config.json");
    if (!path ||
        !(source->config = config_new(json_object_from_file(path, MAX_CONFIG_BYTES), path)))
        return last_error();
    if (exists(generation) &&
        !(source->config->generation = json_object_from_file(generation, MAX_CONFIG_BYTES)))
        return last_error();
    TRY(download_rest(where, wanted));
    note_weights(source, where);
    note_tokenizer(source, where->path);
    return AMP_OK;
}

static amp_status open_adapter(model_source *source, const place *where, const request *wanted)
{
    const char *path = near(where->path, PEFT_CONFIG_FILE);
    json_t *json = path ? json_object_from_file(path, MAX_CONFIG_BYTES) : NULL;
    if (!json)
        return last_error();
    model_origin base = {0};
    amp_status status = peft_read_config(json, &source->lora, &base);
    json_decref(json);
    if (status != AMP_OK)
        return locate_error("%s", path);
    if (!base.name)
        return FAIL(AMP_ERR_FORMAT, "%s: \"base_model_name_or_path\" names no model", path);
    request for_base = {wanted->hub, wanted->parts, .is_base = true};
    for_base.hub.revision = base.commit ? base.commit->data : "main";
    if (open_name(source, base.name->data, &for_base) != AMP_OK)
        return locate_error("%s: its base model", path);
    TRY(download_rest(where, wanted));
    note_tokenizer(source, where->path);
    const char *weights = near(where->path, PEFT_WEIGHTS_FILE);
    source->adapter = weights ? text_format("%s", weights) : NULL;
    return source->adapter ? AMP_OK : last_error();
}

/* The run has the base's configuration and tokenizer, and so needs only its weights. */
static amp_status find_base_of_run(model_source *source, const request *wanted)
{
    const model_origin *base = &source->origin;
    if (!base->name || !(wanted->parts & AMP_HUB_WEIGHTS))
        return AMP_OK;
    amp_hub_options hub = wanted->hub;
    hub.revision = base->commit ? base->commit->data : hub.revision;
    source->weights =
        base->commit ? amp_hub_resolve(base->name->data, AMP_HUB_WEIGHTS, &hub) : base->name;
    return source->weights ? AMP_OK : last_error();
}

static amp_status open_run(model_source *source, const place *where, const amp_safetensors *file,
                           const request *wanted)
{
    amp_lora_options lora = {0};
    TRY(saved_run_read(source, &lora, file, where->path));
    if (lora.rank == 0) {
        note_weights(source, where);
        return AMP_OK;
    }
    source->lora = lora;
    source->adapter = text_format("%s", where->path);
    return find_base_of_run(source, wanted) == AMP_OK
               ? AMP_OK
               : locate_error("%s: its base model", where->path);
}

static amp_status open_weights(model_source *source, const place *where, const request *wanted)
{
    const char *config = near(where->path, "config.json");
    if (exists(config) && is_folder(where->path))
        return open_transformers(source, where, wanted);
    if (where->commit)
        return FAIL(AMP_ERR_FORMAT, "%s: has no config.json", where->name);
    const amp_safetensors *file = amp_safetensors_open(where->path);
    if (!file || !config)
        return last_error();
    if (saved_run_has_model(file))
        return open_run(source, where, file, wanted);
    if (exists(config))
        return open_transformers(source, where, wanted);
    return FAIL(AMP_ERR_STATE, "%s: cannot be opened: %s, so nothing says what model %s is", config,
                strerror(ENOENT), where->path);
}

static amp_status open_name(model_source *source, const char *name, const request *wanted)
{
    place where;
    TRY(find_place(&where, name, &wanted->hub));
    bool is_adapter = exists(near(where.path, PEFT_CONFIG_FILE)) &&
                      (is_folder(where.path) || strcmp(last_name(name), PEFT_WEIGHTS_FILE) == 0);
    /* An adapter may be kept in the folder of its base. */
    if (is_adapter && !wanted->is_base)
        return open_adapter(source, &where, wanted);
    if (!is_adapter || exists(near(where.path, "config.json"))) {
        TRY(open_weights(source, &where, wanted));
        is_adapter = source->adapter != NULL;
    }
    return is_adapter && wanted->is_base
               ? FAIL(AMP_ERR_UNSUPPORTED, "%s: is itself an adapter; merge it first", name)
               : AMP_OK;
}

amp_status source_open(model_source *source, const char *name, const amp_hub_options *hub,
                       int32_t parts)
{
    request wanted = {.parts = parts};
    amp_hub_options_init(&wanted.hub, sizeof wanted.hub);
    TRY(amp_options_read("hub options", &wanted.hub, sizeof wanted.hub, hub));
    *source = (model_source){0};
    TRY(open_name(source, name, &wanted));
    source->config->info.lora_rank = source->lora.rank;
    return AMP_OK;
}
