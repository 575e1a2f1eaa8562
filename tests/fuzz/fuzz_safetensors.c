/* Any bytes as a safetensors file, as a checkpoint, and as an index of shards. */
#include "fuzz.h"

#include <string.h>

static void read_all(const char *path, size_t most_bytes)
{
    amp_safetensors *file = amp_safetensors_open(path);
    if (!file) {
        fuzz_require(amp_error_code() == AMP_ERR_FORMAT || amp_error_code() == AMP_ERR_IO);
        return;
    }
    for (const char *const *pair = amp_safetensors_metadata(file); pair[0]; pair += 2)
        fuzz_require(strlen(pair[0]) + strlen(pair[1]) < most_bytes);
    size_t bytes = 0;
    for (int64_t i = 0; i < amp_safetensors_count(file); i++) {
        amp_tensor *tensor = amp_safetensors_read(file, amp_safetensors_name(file, i), "cpu");
        if (tensor)
            bytes += (size_t)amp_tensor_numel(tensor) * amp_dtype_size(amp_tensor_dtype(tensor));
        else
            fuzz_require(amp_error_code() == AMP_ERR_DTYPE || amp_error_code() == AMP_ERR_SHAPE);
        amp_release(tensor);
    }
    fuzz_require(bytes < most_bytes);
    amp_release(file);
}

static amp_list *add_weight(amp_list *weights, const char *name, int64_t count)
{
    amp_list *alone = amp_list_new();
    amp_list_append(alone, name, amp_zeros(AMP_DIMS(count), AMP_FLOAT32, "cpu"));
    amp_list_append(weights, name, amp_list_tensor(alone, 0));
    return alone;
}

/* Into the model that tests/io/version-1.safetensors is from. */
static void resume(const char *path)
{
    amp_scope scope = amp_scope_begin();
    amp_list *weights = amp_list_new();
    add_weight(weights, "seen", 1);
    amp_optimizer *optimizer = amp_adamw(add_weight(weights, "w", 2), 1);
    amp_optimizer_add_group(optimizer, add_weight(weights, "b", 1), NULL);
    amp_scaler *scaler = amp_scaler_new("cpu", NULL);
    amp_training_state state = {
        sizeof state, weights, &optimizer, 1, scaler, .generator = amp_generator_new(0)};
    if (amp_training_state_load(path, &state, NULL) != AMP_OK) {
        amp_error_clear();
        fuzz_require(amp_item(amp_list_find(weights, "b")) == 0);
        fuzz_require(amp_optimizer_step_count(optimizer) == 0);
        fuzz_require(amp_scaler_get_scale(scaler) == 65536);
    }
    fuzz_require(amp_scope_end(scope) == AMP_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char shard[] = "\x35\0\0\0\0\0\0\0"
                                "{\"a\":{\"dtype\":\"F16\",\"shape\":[],\"data_offsets\":[0,2]}}12";
    if (size > 1 && data[0] == '{' && data[1] == '"') {
        fuzz_file("shard", shard, sizeof shard - 1);
        read_all(fuzz_file("index.json", data, size), sizeof shard);
        return 0;
    }
    const char *path = fuzz_file("file", data, size);
    read_all(path, size);
    resume(path);
    return 0;
}
