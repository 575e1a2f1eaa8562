#include "commands/export.h"

#include "arguments/load.h"
#include "commands/command.h"
#include "output/json.h"
#include "process/ranks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const flag_id exports[] = {FLAG_EXPORT_ADAPTER, FLAG_EXPORT};

static amp_export_options options_of(const settings *run, flag_id id)
{
    amp_export_options options;
    amp_export_options_init(&options, sizeof options);
    options.adapter = id == FLAG_EXPORT_ADAPTER;
    options.overwrite = run->training.overwrite;
    options.dtype = options.adapter ? options.dtype : flag_dtype(&run->flags, FLAG_EXPORT_DTYPE);
    return options;
}

static bool is_same_place(const char *path, const char *other)
{
    char ours[PATH_MAX], theirs[PATH_MAX];
    return other && (strcmp(path, other) == 0 || (realpath(path, ours) && realpath(other, theirs) &&
                                                  strcmp(ours, theirs) == 0));
}

/* Or a second run would find the folder taken only once it had trained. The lock lies beside the
 * folder, where an export needs no right to write, so it may have to do without. */
static amp_status reserve(const char *folder)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s", folder);
    while (length > 1 && length < PATH_MAX && path[--length] == '/')
        path[length] = '\0';
    if (!amp_path_lock_new(path) && amp_error_code() == AMP_ERR_IO)
        amp_error_clear();
    return amp_error_stuck();
}

static bool check_folder(const settings *run, flag_id id)
{
    amp_export_options options = options_of(run, id);
    amp_status status = amp_export_check(run->flags.of[id], &options);
    if (status == AMP_OK)
        status = reserve(run->flags.of[id]);
    return status == AMP_ERR_STATE ? USAGE_ERROR("--%s %s", flags[id].name, failure_take().message)
                                   : all_is_well();
}

bool exports_check(const settings *run)
{
    const char *whole = run->flags.of[FLAG_EXPORT], *adapter = run->flags.of[FLAG_EXPORT_ADAPTER];
    if (adapter && !run->flags.of[FLAG_LORA])
        return USAGE_ERROR("--export-adapter needs --lora RANK, or a run that had it");
    if (whole && adapter && is_same_place(whole, adapter))
        return USAGE_ERROR("--export and --export-adapter need a folder each");
    for (int i = 0; i < COUNT_OF(exports) && ranks_is_first(); i++)
        if (run->flags.of[exports[i]] && !check_folder(run, exports[i]))
            return false;
    return true;
}

bool exports_check_base(const settings *run, const amp_model *model)
{
    const char *whole = run->flags.of[FLAG_EXPORT];
    amp_model_info info;
    if (amp_model_get_info(model, &info, sizeof info) != AMP_OK)
        return false;
    if (run->flags.of[FLAG_EXPORT_ADAPTER] && !info.has_stored_base)
        return USAGE_ERROR("--export-adapter needs --init with a model that a file holds, since an "
                           "adapter names its base; try --export");
    if (!whole || !info.base_path || !(run->flags.of[FLAG_EXPORT_ADAPTER] || run->training.save))
        return true;
    char weights[PATH_MAX];
    snprintf(weights, sizeof weights, "%s/model.safetensors", whole);
    return !(is_same_place(whole, info.base_path) || is_same_place(weights, info.base_path)) ||
           USAGE_ERROR("--export %s would replace the base that the adapters need", whole);
}

bool exports_write(const settings *run, amp_model *model)
{
    for (int i = 0; i < COUNT_OF(exports) && ranks_is_first(); i++) {
        const char *folder = run->flags.of[exports[i]];
        amp_export_options options = options_of(run, exports[i]);
        if (folder && amp_model_export_with(model, folder, &options) != AMP_OK)
            return false;
    }
    return true;
}

static bool export(const flag_values *given)
{
    settings run;
    if (!command_needs(&export_command, given, FLAG_INIT) ||
        (!wants_export(given) && !command_needs(&export_command, given, FLAG_EXPORT)) ||
        !settings_read(&run, given) || !exports_check(&run))
        return false;
    const char *weights = saved_setting(&run, flags[FLAG_WEIGHTS].name);
    bool is_bf16 = weights && strncmp(weights, "bf16", strlen("bf16")) == 0;
    amp_model *model = load_pretrained(&run, is_bf16 ? AMP_BFLOAT16 : AMP_FLOAT32);
    if (!exports_check_base(&run, model) || !exports_write(&run, model))
        return false;
    return !given->of[FLAG_JSON] ||
           json_print(json_pack("{so so}", "export", json_from_text(given->of[FLAG_EXPORT]),
                                "export_adapter", json_from_text(given->of[FLAG_EXPORT_ADAPTER])));
}

const command_def export_command = {
    .name = "export",
    .summary = "write a saved run as a folder for transformers or PEFT",
    .description =
        "Writes a language model, such as that of a saved run, as a Hugging Face folder\n"
        "or as a PEFT adapter.",
    .examples = "  ampkit export --init run.safetensors --export tuned\n"
                "  ampkit export --init run.safetensors --export-adapter adapter",
    .bit = EXPORT,
    .run = export,
};
