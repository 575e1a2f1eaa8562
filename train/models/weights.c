#include "models/weights.h"

#include "models/peft.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

struct weight_file {
    amp_handle handle;
    amp_text *path;
    amp_safetensors *tensors;
    json_t *names; /* for each of the model's names, an array of the stored ones */
};

/* ---- Names ---- */

const char *metadata_value(const amp_safetensors *file, const char *key)
{
    const char *const *pair = amp_safetensors_metadata(file);
    while (pair[0] && strcmp(pair[0], key) != 0)
        pair += 2;
    return pair[0] ? pair[1] : NULL;
}

bool is_training_state(const amp_safetensors *file)
{
    return metadata_value(file, "ampkit.training_state") != NULL;
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* NULL for a tensor that is no weight. */
static const char *own_name(const amp_config *config, const char *stored, bool is_run)
{
    if (is_run) {
        const char *name = without_prefix(stored, RUN_PREFIX);
        return name == stored ? NULL : name;
    }
    const char *name = without_prefix(without_prefix(stored, PEFT_PREFIX), config->type->prefix);
    return config->type->map_name ? config->type->map_name(config, name) : name;
}

static amp_status index_names(weight_file *file, const amp_config *config)
{
    bool is_run = is_training_state(file->tensors);
    bool has_memory = (file->names = json_object()) != NULL;
    for (int64_t i = 0; has_memory && i < amp_safetensors_count(file->tensors); i++) {
        const char *stored = amp_safetensors_name(file->tensors, i);
        const char *name = own_name(config, stored, is_run);
        if (!name)
            continue;
        if (!weight_file_has(file, name))
            json_object_set_new(file->names, name, json_array());
        has_memory =
            json_array_append_new(json_object_get(file->names, name), json_string(stored)) == 0;
    }
    return has_memory ? AMP_OK : FAIL(AMP_ERR_MEMORY, "out of memory for the weights' names");
}

static void destroy_file(void *self)
{
    weight_file *file = self;
    amp_release(file->path);
    amp_release(file->tensors);
    json_decref(file->names);
}

weight_file *weight_file_open(const char *path, const amp_config *config)
{
    weight_file *file = amp_handle_new(sizeof *file, destroy_file);
    if (!file || !(file->path = amp_retain(text_format("%s", path))) ||
        !(file->tensors = amp_retain(amp_safetensors_open(path))))
        return NULL;
    return index_names(file, config) == AMP_OK ? file : NULL;
}

const char *weight_file_path(const weight_file *file)
{
    return file->path->data;
}

bool weight_file_has(const weight_file *file, const char *name)
{
    return json_object_get(file->names, name) != NULL;
}

/* ---- Checks, from the headers alone ---- */

#define OTHER_MODEL(file, format, ...)                                                             \
    FAIL(AMP_ERR_FORMAT, "%s: is from another model: " format, (file)->path->data, __VA_ARGS__)

typedef struct shape_text {
    char text[24 * AMP_MAX_DIMS];
} shape_text;

static shape_text text_of_shape(const int64_t *shape, int32_t ndim)
{
    shape_text result = {""};
    for (int32_t d = 0, used = 0; d < ndim; d++)
        used += snprintf(result.text + used, sizeof result.text - (size_t)used, "%s%" PRId64,
                         d ? ", " : "", shape[d]);
    return result;
}

static amp_status check_form(const weight_file *file, const char *name, const char *stored,
                             const amp_tensor *target)
{
    amp_stored_tensor_info info;
    TRY(amp_safetensors_get_info(file->tensors, stored, &info, sizeof info));
    /* Fewer bits would be the codes of a quantized model. */
    if (!amp_dtype_is_floating(info.dtype) || amp_dtype_size(info.dtype) < 2)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    "%s: \"%.128s\" is %s, and weights must be floating-point, of 16 bits or more",
                    file->path->data, stored, amp_dtype_name(info.dtype));
    const int64_t *shape = amp_tensor_shape(target);
    int32_t ndim = amp_tensor_ndim(target);
    if (info.ndim != ndim || memcmp(info.shape, shape, (size_t)ndim * sizeof *shape) != 0)
        return OTHER_MODEL(file, "\"%.128s\" has shape [%s], and the model's has [%s]", name,
                           text_of_shape(info.shape, info.ndim).text,
                           text_of_shape(shape, ndim).text);
    return AMP_OK;
}

/* Takes each target's name out of `unused`. */
static amp_status check_targets(const weight_file *file, const amp_list *targets, json_t *unused)
{
    const char *missing = NULL;
    for (int64_t i = 0; i < amp_list_count(targets); i++) {
        const char *name = amp_list_name(targets, i);
        const json_t *stored = json_object_get(file->names, name);
        missing = missing || stored ? missing : name;
        for (size_t k = 0; k < json_array_size(stored); k++)
            TRY(check_form(file, name, json_string_value(json_array_get(stored, k)),
                           amp_list_tensor(targets, i)));
        json_object_del(unused, name);
    }
    if (json_object_size(unused) > 0)
        return OTHER_MODEL(file, "the model has no \"%.128s\"",
                           json_object_iter_key(json_object_iter(unused)));
    return missing ? OTHER_MODEL(file, "the model's \"%.128s\" is missing", missing) : AMP_OK;
}

static amp_status check_fit(const weight_file *file, const amp_list *targets)
{
    json_t *unused = json_copy(file->names);
    amp_status status = unused ? check_targets(file, targets, unused)
                               : FAIL(AMP_ERR_MEMORY, "out of memory for the weights' names");
    json_decref(unused);
    return status;
}

/* ---- Reading ---- */

static size_t bytes_of(const amp_tensor *tensor)
{
    return (size_t)amp_tensor_numel(tensor) * amp_dtype_size(amp_tensor_dtype(tensor));
}

/* Of a contiguous tensor on the host. A fingerprint is a sum of these, so order does not matter. */
static uint64_t hash_of(const char *name, const amp_tensor *tensor)
{
    const void *data = amp_tensor_data(tensor);
    return data ? XXH3_64bits_withSeed(data, bytes_of(tensor), XXH3_64bits(name, strlen(name))) : 0;
}

amp_tensor *weight_file_read(const weight_file *file, const char *name)
{
    const json_t *names = json_object_get(file->names, name);
    amp_tensor *first = NULL;
    for (size_t k = 0; k < json_array_size(names); k++) {
        amp_tensor *value =
            amp_safetensors_read(file->tensors, json_string_value(json_array_get(names, k)), "cpu");
        if (!value)
            return NULL;
        if (first && (amp_tensor_dtype(first) != amp_tensor_dtype(value) ||
                      memcmp(amp_tensor_data(first), amp_tensor_data(value), bytes_of(value)) != 0))
            return FAIL_NULL(AMP_ERR_FORMAT,
                             "%s: has two values for \"%s\", and the model ties them",
                             file->path->data, name);
        first = value;
    }
    return first;
}

/* In the target's dtype and on its device. */
static amp_tensor *read_value(const weight_file *file, const char *name, const amp_tensor *target,
                              model_origin *sums)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *stored = weight_file_read(file, name);
    amp_tensor *value = amp_cast(stored, amp_tensor_dtype(target));
    if (value) {
        uint64_t hash = hash_of(name, stored);
        sums->stored_fingerprint += hash;
        sums->loaded_fingerprint += value == stored ? hash : hash_of(name, value);
    }
    return amp_scope_return(scope, amp_to_device(value, amp_tensor_device(target)));
}

static amp_status load(const weight_file *file, const amp_list *targets, load_order order,
                       model_origin *sums)
{
    amp_list *staged = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(targets); i++) {
        amp_tensor *target = amp_list_tensor(targets, i);
        amp_tensor *value = read_value(file, amp_list_name(targets, i), target, sums);
        TRY(order == LOAD_ONE_BY_ONE ? amp_set_data(target, value)
                                     : amp_list_append(staged, "", value));
    }
    for (int64_t i = 0; i < amp_list_count(staged); i++)
        TRY(amp_copy(amp_detach(amp_list_tensor(targets, i)), amp_list_tensor(staged, i)));
    return AMP_OK;
}

amp_status weight_file_load(const weight_file *file, const amp_list *targets, load_order order,
                            model_origin *origin)
{
    TRY(CHECK_HANDLE(file));
    TRY(CHECK_HANDLE(targets));
    TRY(check_fit(file, targets));
    model_origin sums = {0};
    amp_scope scope = amp_scope_begin();
    load(file, targets, order, &sums);
    TRY(amp_scope_end(scope));
    if (origin) {
        origin->stored_fingerprint = sums.stored_fingerprint;
        origin->loaded_fingerprint = sums.loaded_fingerprint;
    }
    return AMP_OK;
}

amp_status weights_fingerprint(const amp_list *weights, uint64_t *fingerprint)
{
    TRY(CHECK_HANDLE(weights));
    *fingerprint = 0;
    for (int64_t i = 0; i < amp_list_count(weights); i++) {
        amp_scope scope = amp_scope_begin();
        amp_tensor *weight = amp_detach(amp_list_tensor(weights, i));
        *fingerprint +=
            hash_of(amp_list_name(weights, i), amp_contiguous(amp_to_device(weight, "cpu")));
        TRY(amp_scope_end(scope));
    }
    return AMP_OK;
}
