#include "commands/command.h"
#include "data_parallel.h"
#include "engines.h"
#include "failure.h"
#include "report.h"
#include "saved_run.h"
#include "table.h"

#include <math.h>

static bool print_as_table(json_t *report)
{
    json_t *reports = json_pack("[O]", report);
    if (!reports)
        return FAIL("out of memory for the result");
    table_print(reports);
    json_decref(reports);
    engines_print(report);
    const char *sample = json_text_at(report, "sample");
    if (sample[0])
        printf("\nA sample:\n\n%s\n", sample);
    return true;
}

static bool print_result(const run_settings *settings, run_result *result, bool as_json)
{
    if (result->steps > 0 && !isfinite(result->losses[result->steps - 1]))
        fprintf(stderr,
                "ampkit: warning: the %s run diverged: its loss is not finite; try a "
                "smaller --lr\n",
                settings->precision->name);
    json_t *report = report_new(settings, result);
    bool printed = report && (as_json ? json_print(report) : print_as_table(report));
    json_decref(report);
    return printed;
}

static bool run_and_report(const flag_values *given, const saved_run *resumed)
{
    flag_values values = *given;
    bool new_schedule = false;
    run_settings settings;
    if ((resumed && !saved_run_add_flags(resumed, &values, &new_schedule)) ||
        !settings_read(&values, &settings) || !data_parallel_settle(&settings))
        return false;
    settings.resumed = resumed;
    settings.names_data = given->of[FLAG_DATA] != NULL;
    settings.new_schedule = new_schedule;
    run_result result;
    bool ok = training_run(&settings, &result) &&
              print_result(&settings, &result, given->of[FLAG_JSON] != NULL);
    run_result_free(&result);
    return ok;
}

static bool train(const flag_values *given)
{
    if (!given->of[FLAG_RESUME])
        return run_and_report(given, NULL);
    amp_safetensors *file = amp_safetensors_open(given->of[FLAG_RESUME]);
    if (!file)
        return succeeded(amp_error_code());
    saved_run saved;
    saved_run_read(&saved, file);
    bool ok = run_and_report(given, &saved);
    amp_release(file);
    return ok;
}

const command_def train_command = {
    .name = "train",
    .summary = "train a model in one precision",
    .description = "Trains a model and reports its speed, memory, loss and test accuracy.\n"
                   "The default precision is the device's: bf16 on a CPU. Given both --steps\n"
                   "and --epochs, the run ends at whichever comes first.",
    .examples = "  ampkit train --model mlp --epochs 3\n"
                "  ampkit train --model mlp --data ~/mnist --precision fp16\n"
                "  ampkit train --model gpt --data book.txt --steps 1000\n"
                "  ampkit train --resume run.safetensors --save run.safetensors\n"
                "  ampkit train --model recipe --width 1024 --steps 100 --json",
    .trains = true,
    .saves = true,
    .run = train,
};
