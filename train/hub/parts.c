#include "hub/parts.h"

#include "base/json.h"

#include <string.h>

#define INDEX "model.safetensors.index.json"

enum { MAX_INDEX_BYTES = 64 << 20, MAX_FILES = 6 };

/* A part has all of its `extras` that exist, and the first of its `main` files that does. That one
 * comes last, so that an interrupted download never looks whole. */
typedef struct part_def {
    amp_hub_part part;
    const char *extras[MAX_FILES + 1], *main[MAX_FILES + 1];
} part_def;

static const part_def PARTS[] = {
    {AMP_HUB_CONFIG,
     {"generation_config.json", "adapter_config.json"},
     {"config.json", "adapter_config.json"}},
    {AMP_HUB_TOKENIZER,
     {"tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja", "tokenizer.model"},
     {"tokenizer.json"}},
    {AMP_HUB_WEIGHTS,
     {"adapter_model.safetensors"},
     {"model.safetensors", INDEX, "adapter_model.safetensors"}},
};

static bool is_cached(const hub_repo *repo, const char *commit, const char *file)
{
    return is_regular_file(cache_snapshot_path(repo, commit, file).text);
}

/* ---- Shards ---- */

static amp_status collect_shards(const char *path, json_t *weight_map, json_t *shards)
{
    if (json_object_size(weight_map) == 0)
        return FAIL(AMP_ERR_FORMAT, "%s: is no index of shards: it has no \"weight_map\"", path);
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach (weight_map, tensor, value) {
        const char *name = json_string_value(value);
        if (!hub_is_shard_name(name))
            return FAIL(AMP_ERR_FORMAT,
                        "%s: the shard of \"%.128s\" is not a safetensors file of this folder",
                        path, tensor);
        if (json_object_set(shards, name, json_null()) != 0)
            return FAIL(AMP_ERR_MEMORY, "out of memory for an index of shards");
    }
    return AMP_OK;
}

/* An object whose keys are the shards of a cached index. The caller must json_decref() it. */
static json_t *read_shards(const hub_repo *repo, const char *commit)
{
    file_path path = cache_snapshot_path(repo, commit, INDEX);
    json_t *index = json_object_from_file(path.text, MAX_INDEX_BYTES), *shards = json_object();
    if (!index ||
        collect_shards(path.text, json_object_get(index, "weight_map"), shards) != AMP_OK) {
        json_decref(shards);
        shards = NULL;
    }
    json_decref(index);
    return shards;
}

/* ---- From the hub ---- */

static amp_status fetch_file(hub_repo *repo, const char *name, bool *exists)
{
    *exists = is_cached(repo, repo->commit, name);
    if (*exists || cache_is_marked(repo, repo->commit, name, HUB_ABSENT))
        return AMP_OK;
    hub_file file = {.name = name};
    TRY(hub_look_up(repo, &file));
    *exists = file.presence == HUB_PRESENT;
    return *exists ? hub_download(repo, &file) : cache_mark_missing(repo, &file);
}

static amp_status fetch_each_shard(hub_repo *repo, json_t *shards)
{
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (shards, name, unused) {
        bool exists = false;
        TRY(fetch_file(repo, name, &exists));
        if (!exists)
            return FAIL(AMP_ERR_FORMAT, "%s: its index names %s, which the hub lacks", repo->name,
                        name);
    }
    return AMP_OK;
}

static amp_status fetch_shards(hub_repo *repo)
{
    json_t *shards = read_shards(repo, repo->commit);
    amp_status status = shards ? fetch_each_shard(repo, shards) : last_error();
    json_decref(shards);
    return status;
}

static amp_status fetch_part(hub_repo *repo, const part_def *def)
{
    bool exists = false;
    for (const char *const *name = def->extras; *name; name++)
        TRY(fetch_file(repo, *name, &exists));
    for (const char *const *name = def->main; *name; name++) {
        TRY(fetch_file(repo, *name, &exists));
        if (exists)
            return strcmp(*name, INDEX) == 0 ? fetch_shards(repo) : AMP_OK;
    }
    if (def->part != AMP_HUB_WEIGHTS)
        return AMP_OK;
    return FAIL(AMP_ERR_UNSUPPORTED,
                "%s: the model on the hub has no model.safetensors; convert its weights with "
                "transformers' save_pretrained()",
                repo->name);
}

amp_status parts_fetch(hub_repo *repo, int32_t parts)
{
    for (int32_t i = 0; i < COUNT_OF(PARTS); i++)
        if (parts & PARTS[i].part)
            TRY(fetch_part(repo, &PARTS[i]));
    return AMP_OK;
}

/* ---- In the cache ---- */

static amp_status find_missing_shard(const hub_repo *repo, const char *commit, file_path *missing)
{
    json_t *shards = read_shards(repo, commit), *unused = NULL;
    if (!shards)
        return last_error();
    const char *name = NULL;
    json_object_foreach (shards, name, unused)
        if (!is_cached(repo, commit, name))
            *missing = format_path("%s", name);
    json_decref(shards);
    return AMP_OK;
}

/* A part is not missing if the model is known to have none, unless it is the weights. */
static amp_status find_missing(const hub_repo *repo, const char *commit, const part_def *def,
                               file_path *missing)
{
    bool may_exist = def->part == AMP_HUB_WEIGHTS;
    for (const char *const *name = def->main; *name; name++) {
        if (is_cached(repo, commit, *name))
            return strcmp(*name, INDEX) == 0 ? find_missing_shard(repo, commit, missing) : AMP_OK;
        may_exist |= !cache_is_marked(repo, commit, *name, HUB_ABSENT) &&
                     !cache_is_marked(repo, commit, *name, HUB_NOT_FOUND);
    }
    if (may_exist)
        *missing = format_path("%s", def->main[0]);
    return AMP_OK;
}

amp_status parts_find_missing(const hub_repo *repo, const char *commit, int32_t parts,
                              file_path *missing)
{
    missing->text[0] = '\0';
    for (int32_t i = 0; i < COUNT_OF(PARTS) && !missing->text[0]; i++)
        if (parts & PARTS[i].part)
            TRY(find_missing(repo, commit, &PARTS[i], missing));
    return AMP_OK;
}
