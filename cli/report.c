#include "report.h"

#include "data_parallel.h"
#include "failure.h"
#include "measure.h"
#include "models/model.h"
#include "names.h"
#include "ranks.h"

#include <math.h>
#include <stdlib.h>

#define MIB (1024.0 * 1024.0)

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The mean over the last tenth of the steps, since one batch's loss is mostly noise. */
static double final_loss(const run_result *result)
{
    int64_t count = (result->steps + 9) / 10;
    double sum = 0;
    for (int64_t i = result->steps - count; i < result->steps; i++)
        sum += result->losses[i];
    return count ? sum / (double)count : NAN;
}

static json_t *array_of(const double *numbers, int64_t count)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++) {
        if (json_array_append_new(array, json_from_number(numbers[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

json_t *report_new(const run_settings *settings, run_result *result)
{
    double peak_rss_bytes = peak_resident_bytes();
    double step_seconds = median(result->step_seconds, result->steps);
    double step_tokens =
        settings->context ? (double)(settings->batch_size * settings->context) : NAN;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"model", json_string(settings->model->name)},
        {"data", json_from_text(settings->data)},
        {"precision", json_string(settings->precision->name)},
        {"fp8_recipe", json_from_text(settings->values.of[FLAG_FP8_RECIPE])},
        {"optimizer", json_string(amp_algorithm_name(settings->optimizer))},
        {"device", json_from_text(settings->device)},
        {"isa", json_from_text(settings->isa)},
        {"threads", json_integer(amp_get_num_threads())},
        {"ranks", json_integer(ranks_count())},
        {"seed", json_integer(settings->seed)},
        {"batch_size", json_integer(settings->batch_size)},
        {"lr", json_from_number(settings->lr)},
        {"parameters", json_integer(result->parameters)},
        {"steps", json_integer(result->steps)},
        {"first_step", json_integer(result->first_step)},
        {"total_steps", json_integer(result->total_steps)},
        {"step_ms", json_from_number(1e3 * step_seconds)},
        {"tokens_per_second", json_from_number(step_tokens / step_seconds)},
        {"final_loss", json_from_number(final_loss(result))},
        {"accuracy", json_from_number(result->tested.accuracy)},
        {"validation_loss", json_from_number(result->tested.validation_loss)},
        {"sample", json_from_text(result->tested.sample[0] ? result->tested.sample : NULL)},
        {"skipped_steps", json_integer(result->skipped_steps)},
        {"loss_scale", json_from_number(result->loss_scale)},
        {"peak_tensor_mb", json_from_number(result->peak_tensor_bytes / MIB)},
        {"saved_tensor_mb", json_from_number(result->saved_tensor_bytes / MIB)},
        {"peak_rss_mb", json_from_number(peak_rss_bytes / MIB)},
        {"sent_mb", json_from_number(data_parallel_bytes_sent() / MIB / (double)result->steps)},
        {"matmul_engines", engines_to_json(&result->engines)},
        {"losses", array_of(result->losses, result->steps)},
    };
    json_t *report = json_object();
    int failures = 0;
    for (int i = 0; i < COUNT_OF(fields); i++)
        failures += json_object_set_new(report, fields[i].key, fields[i].value) != 0;
    if (failures == 0)
        return report;
    json_decref(report);
    failure_record(EXIT_FAILED_RUN, "out of memory for the result");
    return NULL;
}
