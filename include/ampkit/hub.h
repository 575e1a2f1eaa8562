/* Models on the Hugging Face hub, in the cache that its other clients use. */
#ifndef AMPKIT_HUB_H
#define AMPKIT_HUB_H

#include <ampkit/text.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum amp_hub_part {
    AMP_HUB_CONFIG = 1,    /* config.json, generation_config.json, adapter_config.json */
    AMP_HUB_TOKENIZER = 2, /* tokenizer.json, its configuration and the chat template */
    AMP_HUB_WEIGHTS = 4    /* safetensors, with their index */
} amp_hub_part;

/* Reports a download's progress; the last call has `done` equal to `total`. False cancels it, with
 * AMP_ERR_CALLBACK; what has arrived is kept for the next try. `file` is borrowed. */
typedef bool (*amp_hub_progress)(const char *file, int64_t done, int64_t total, void *user_data);

typedef struct amp_hub_options {
    size_t size;
    const char *revision;      /* "main"; a branch, a tag or a commit */
    amp_hub_progress progress; /* NULL */
    void *user_data;
} amp_hub_options;

/* Fills in the defaults. */
AMP_API void amp_hub_options_init(amp_hub_options *options, size_t size);

/* A new reference to the local path of `name`. That is `name` itself if such a file or folder
 * exists. Otherwise it is a model on the hub, such as "HuggingFaceTB/SmolLM2-135M", and the path is
 * a folder of the cache with those of its `parts` (a sum of amp_hub_part) that the model has.
 *
 * A process keeps the commit that it first finds for a revision, so parts that are asked for in
 * turn belong together. Threads and processes may ask at once. If the hub does not answer, a cached
 * copy is used, with a warning.
 *
 * AMP_ERR_IO if there is no such file or model, access is refused, or the network or the disk
 * fails. AMP_ERR_FORMAT for a malformed reply or index, or a wrong checksum. AMP_ERR_UNSUPPORTED
 * for weights that are not safetensors. AMP_ERR_ARGUMENT for a malformed revision or setting. */
AMP_API amp_text *amp_hub_resolve(const char *name, int32_t parts, const amp_hub_options *options);

#ifdef __cplusplus
}
#endif

#endif
