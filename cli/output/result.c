#include "output/result.h"

#include "process/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIB (1024.0 * 1024.0)

/* Not getrusage(): its peak survives exec(), so it may be that of whatever started us. */
static double peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return NAN;
    double bytes = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = 1024 * strtod(line + strlen(key), NULL);
    fclose(status);
    return bytes;
}

static json_t *losses_of(const amp_trainer_result *result)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < result->steps; i++)
        array = json_appended(array, json_from_number(result->losses[i]));
    return array;
}

static json_t *engines_of(const amp_trainer_result *result)
{
    json_t *shares = json_object();
    for (int i = 0; result->engines[i]; i++)
        json_object_set_new(shares, result->engines[i], json_real(result->engine_shares[i]));
    return shares;
}

json_t *result_new(const settings *run, const amp_dataset_info *data,
                   const amp_trainer_result *result, const char *sample)
{
    const amp_trainer_options *options = &run->training;
    bool is_text = run->preset->has & HAS_TEXT;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"model", json_string(model_name(run))},
        {"data", json_from_text(run->flags.of[FLAG_DATA])},
        {"precision", json_string(result->precision)},
        {"fp8_recipe", json_from_text(run->flags.of[FLAG_FP8_RECIPE])},
        {"optimizer", json_string(amp_algorithm_name(options->optimizer))},
        {"device", json_from_text(run->device)},
        {"isa", json_from_text(run->isa)},
        {"threads", json_integer(amp_get_num_threads())},
        {"ranks", json_integer(ranks_count())},
        {"seed", json_integer((json_int_t)options->seed)},
        {"batch_size", json_integer(options->batch_size)},
        {"grad_accum", json_integer(options->grad_accum)},
        {"lr", json_from_number(result->lr)},
        {"parameters", json_integer(result->parameters)},
        {"steps", json_integer(result->steps)},
        {"first_step", json_integer(result->first_step)},
        {"total_steps", json_integer(result->total_steps)},
        {"step_ms", json_from_number(1e3 * result->step_seconds)},
        {"tokens_per_second", json_from_number(result->tokens_per_second)},
        {"final_loss", json_from_number(result->final_loss)},
        {"accuracy", json_from_number(result->accuracy)},
        {"initial_validation_loss",
         json_from_number(is_text ? result->initial_validation_loss : NAN)},
        {"validation_loss", json_from_number(is_text ? result->validation_loss : NAN)},
        {"sample", json_from_text(sample)},
        {"truncated_examples", json_integer(data->truncated)},
        {"dropped_examples", json_integer(data->dropped)},
        {"split_examples", json_integer(data->split)},
        {"skipped_steps", json_integer(result->skipped_steps)},
        {"loss_scale", json_from_number(result->loss_scale)},
        {"peak_tensor_mb", json_from_number(result->peak_tensor_bytes / MIB)},
        {"saved_tensor_mb", json_from_number(result->saved_tensor_bytes / MIB)},
        {"peak_rss_mb", json_from_number(peak_resident_bytes() / MIB)},
        {"sent_mb", json_from_number(result->sent_bytes / MIB)},
        {"matmul_engines", engines_of(result)},
        {"losses", losses_of(result)},
    };
    json_t *object = json_object();
    int failures = 0;
    for (int i = 0; i < COUNT_OF(fields); i++)
        failures += json_object_set_new(object, fields[i].key, fields[i].value) != 0;
    if (failures == 0)
        return object;
    json_decref(object);
    return NULL;
}

amp_precision_info result_precision(const json_t *result)
{
    amp_precision_info precision = {0};
    amp_precision_get_info(json_text_at(result, "precision"), NULL, &precision, sizeof precision);
    return precision;
}

void result_print_engines(const json_t *result)
{
    if (!result_precision(result).is_int8 || !(json_number_at(result, "steps") > 0))
        return;
    json_t *shares = json_object_get(result, "matmul_engines"), *share;
    const char *name, *joint = "\nThe steps' matmuls, by engine: ";
    bool ran_int8 = false;
    json_object_foreach (shares, name, share) {
        printf("%s%s %.1f%%", joint, name, 100 * json_number_value(share));
        joint = ", ";
        ran_int8 = ran_int8 || strstr(name, "int8");
    }
    if (json_object_size(shares) > 0)
        puts(".");
    if (!ran_int8)
        puts("int8 did not run: every layer is kept in bf16, or on this device or at these sizes "
             "it would not be faster.");
}

void tell_of_long_examples(const amp_dataset *data)
{
    amp_dataset_info info;
    if (amp_dataset_get_info(data, &info, sizeof info) != AMP_OK)
        return;
    int64_t left_out = info.dropped - info.unanswered;
    if (info.truncated + left_out > 0)
        fprintf(stderr,
                "ampkit: warning: %" PRId64 " of %" PRId64
                " examples are too long for --context %" PRId64 ": %" PRId64
                " are cut, and %" PRId64 " left out since none of their answer fits\n",
                info.truncated + left_out, info.examples, info.context, info.truncated, left_out);
    if (info.unanswered > 0)
        fprintf(stderr,
                "ampkit: warning: %" PRId64 " of %" PRId64
                " examples are left out, since they have "
                "no answer or text to train on\n",
                info.unanswered, info.examples);
    if (info.split > 0)
        fprintf(stderr,
                "ampkit: %" PRId64 " of %" PRId64
                " examples are texts longer than --context %" PRId64
                ", and are divided among rows\n",
                info.split, info.examples, info.context);
}
