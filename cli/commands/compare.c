#include "arguments/settings.h"
#include "commands/command.h"
#include "failure.h"
#include "output/json.h"
#include "output/result.h"
#include "output/table.h"
#include "process/ranks.h"
#include "process/separate_run.h"
#include "process/shared_report.h"

#include <math.h>

/* A smaller saving is not worth the name. */
#define LEAST_SAVING 0.01

static double ratio(const json_t *a, const json_t *b, const char *key)
{
    return json_number_at(a, key) / json_number_at(b, key);
}

static bool add_run(json_t *reports, const flag_values *given, const char *precision,
                    shared_report *page, int *exit_status)
{
    flag_values values = *given;
    values.of[FLAG_PRECISION] = precision;
    flags_drop_recipe(&values, precision);
    values.of[FLAG_REPORT] = given->of[FLAG_REPORT] ? page->path : NULL;
    int its_status = 0;
    json_t *report = train_in_separate_process(&values, &its_status);
    shared_report_collect(page);
    *exit_status = *exit_status ? *exit_status : its_status;
    bool is_baseline = json_array_size(reports) == 0;
    if (!report && is_baseline)
        return false;

    /* That a low precision fails where fp32 does not is a result too. */
    if (!report)
        report = json_pack("{ss sb}", "precision", precision, "failed", true);
    const json_t *baseline = is_baseline ? report : json_array_get(reports, 0);
    json_object_set_new(report, "speedup", json_from_number(ratio(baseline, report, "step_ms")));
    return json_array_append_new(reports, report) == 0 || FAIL("out of memory for the result");
}

static void print_memory_saving(const json_t *reports)
{
    bool explain = false;
    for (size_t run = 1; run < json_array_size(reports); run++) {
        const json_t *report = json_array_get(reports, run);
        double saving = 1 - ratio(report, json_array_get(reports, 0), "peak_tensor_mb");
        if (isnan(saving))
            continue;
        printf("%s%s ", run == 1 ? "\n" : "", json_text_at(report, "precision"));
        if (fabs(saving) < LEAST_SAVING)
            printf("saves no memory here: its tensors take about as much as fp32's.\n");
        else if (saving < 0)
            printf("saves no memory here: its tensors take %.0f%% more.\n", -100 * saving);
        else
            printf("saves %.0f%% of fp32's tensor memory.\n", 100 * saving);
        explain = explain || saving < LEAST_SAVING;
    }
    if (explain)
        printf("Mixed precision halves activations only. Weights, gradients and optimizer\n"
               "state stay in fp32, and 16-bit copies come on top.\n");
}

/* Its column is the last, and its speed is easily taken for what a GPU would gain. */
static void print_recipe_note(const json_t *reports)
{
    const json_t *report = json_array_get(reports, json_array_size(reports) - 1);
    const char *recipe = json_text_at(report, "fp8_recipe");
    amp_precision_info precision = result_precision(report);
    if (recipe[0])
        printf("\nfp8 is bf16 with %s float8 in each linear layer but the last.\n"
               "Only a GPU with float8 arithmetic can run it faster than bf16.\n",
               recipe);
    else if (precision.has_recipe && !precision.is_int8)
        printf(
            "\n%s is emulated, in each linear layer but the last.\n"
            "Only a GPU with that arithmetic, and kernels for it, can run it faster than bf16.\n",
            precision.name);
    result_print_engines(report);
}

static bool print_comparison(json_t *reports, bool as_json)
{
    if (!as_json) {
        table_print(reports);
        print_memory_saving(reports);
        print_recipe_note(reports);
        return true;
    }
    return json_print(json_pack("{sO}", "runs", reports));
}

static bool compare(const flag_values *given)
{
    settings run;
    if (!settings_read(&run, given))
        return false;
    const char *const all[] = {"fp32", "bf16", "fp16", "fp8", NULL};
    const char *chosen = given->of[FLAG_PRECISION];
    const char *const two[] = {"fp32", flag_texts_agree(chosen, "fp32") ? NULL : chosen, NULL};
    json_t *reports = json_array();
    shared_report page = {0};
    int exit_status = 0;
    run.training.keep_bf16 = NULL; /* it is for the runs that have a recipe */
    bool ok = shared_report_begin(&page, &run.training);
    for (const char *const *precision = chosen ? two : all; ok && *precision; precision++)
        ok = add_run(reports, given, *precision, &page, &exit_status);
    if (ok)
        print_comparison(reports, given->of[FLAG_JSON] != NULL);
    json_decref(reports);
    shared_report_end(&page, &run.training);
    if (exit_status != 0) /* that run has said why */
        failure_record(ok ? EXIT_FAILED_RUN : exit_status, "%s", "");
    return all_is_well();
}

const command_def compare_command = {
    .name = "compare",
    .summary = "make the same run in each precision, and print a table",
    .description =
        "Trains a model in fp32, bf16, fp16 and fp8, from the same weights and on the\n"
        "same batches, and prints the results side by side. With --precision, only that\n"
        "one, such as int8, is set against fp32.",
    .examples = "  ampkit compare\n"
                "  ampkit compare --model recipe --steps 10 --threads 2\n"
                "  ampkit compare --precision bf16 --epochs 1 --json",
    .bit = COMPARE,
    .run = compare,
};
