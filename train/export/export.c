#include <ampkit/export.h>

#include "export/files.h"
#include "models/peft.h"

#include <string.h>

static const amp_export_options DEFAULTS = {.size = sizeof DEFAULTS};

void amp_export_options_init(amp_export_options *options, size_t size)
{
    WRITE_STRUCT(options, size, DEFAULTS);
}

static amp_status read_options(const char *call, amp_export_options *ours,
                               const amp_export_options *theirs)
{
    *ours = DEFAULTS;
    TRY(amp_options_read(call, ours, sizeof *ours, theirs));
    if (ours->dtype == AMP_DTYPE_DEFAULT || ours->dtype == AMP_FLOAT32 ||
        ours->dtype == AMP_BFLOAT16 || ours->dtype == AMP_FLOAT16)
        return AMP_OK;
    return FAIL(AMP_ERR_DTYPE, "an export's weights are float32, bfloat16 or float16");
}

amp_status amp_export_check(const char *folder, const amp_export_options *options)
{
    amp_export_options ours;
    TRY(CHECK_POINTER(folder));
    TRY(read_options(__func__, &ours, options));
    return staging_check(folder, (staging_rules){.overwrite = ours.overwrite});
}

static amp_status export_whole(const amp_model *model, const char *folder,
                               const amp_export_options *options)
{
    amp_dtype dtype = options->dtype;
    if (dtype == AMP_DTYPE_DEFAULT)
        dtype = model->lora.rank > 0 ? AMP_FLOAT32 : amp_tensor_dtype(model->weights[0].tensor);
    staging *out = staging_new(folder, (staging_rules){.overwrite = options->overwrite});
    TRY(CHECK_HANDLE(out));
    TRY(write_configs(out, model, dtype));
    TRY(write_tokenizer(out, model));
    TRY(write_merged_weights(out, model, dtype));
    return staging_commit(out);
}

/* Whether the base is the folder, or the model's weights in it. */
static bool holds_base(const char *folder, const char *base)
{
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return false;
    file_path weights = format_path("%s/model", real);
    return strcmp(base, real) == 0 ||
           (is_regular_file(base) && strncmp(base, weights.text, strlen(weights.text)) == 0);
}

static amp_status export_adapter(const amp_model *model, const char *folder,
                                 const amp_export_options *options)
{
    const amp_text *base = model->origin.name;
    if (model->lora.rank == 0)
        return FAIL(AMP_ERR_STATE, "%s: the model has no LoRA adapter to export", folder);
    if (!base)
        return FAIL(AMP_ERR_STATE,
                    "%s: no file holds the weights under this adapter, so export the whole model",
                    folder);
    staging_rules rules = {options->overwrite, .keep_base = holds_base(folder, base->data)};
    staging *out = staging_new(folder, rules);
    TRY(CHECK_HANDLE(out));
    if (!model->origin.commit && !open_unchanged_base(model))
        emit_warning("%s is gone or has changed, and the adapter is for the weights that it had",
                     base->data);
    TRY(write_json(out, PEFT_CONFIG_FILE, peft_config(model)));
    if (!rules.keep_base)
        TRY(write_tokenizer(out, model));
    TRY(write_adapter_weights(out, model,
                              options->dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT32 : options->dtype));
    return staging_commit(out);
}

amp_status amp_model_export_with(amp_model *model, const char *folder,
                                 const amp_export_options *options)
{
    amp_export_options ours;
    TRY(CHECK_HANDLE(model));
    TRY(CHECK_POINTER(folder));
    TRY(read_options(__func__, &ours, options));
    amp_scope scope = amp_scope_begin();
    amp_no_grad_begin();
    (ours.adapter ? export_adapter : export_whole)(model, folder, &ours);
    return amp_scope_end(scope);
}

amp_status amp_model_export(amp_model *model, const char *folder)
{
    return amp_model_export_with(model, folder, NULL);
}
