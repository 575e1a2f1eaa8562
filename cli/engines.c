#include "engines.h"

#include "json_output.h"
#include "precision.h"

#include <ampkit/raw_matmul.h>

#include <stdio.h>
#include <string.h>

enum { FALLBACK = MAX_ENGINES };

static amp_matmul_engine_stats stats_of(int32_t engine)
{
    amp_matmul_engine_stats stats = {.name = "fp32 fallback"};
    if (engine < FALLBACK && engine < amp_matmul_engine_count())
        amp_matmul_get_engine_stats(engine, &stats, sizeof stats);
    return stats;
}

void engines_count(engine_counts *counts, double sign)
{
    for (int32_t engine = 0; engine < MAX_ENGINES; engine++) {
        amp_matmul_engine_stats stats = stats_of(engine);
        counts->of[engine] += sign * (double)stats.multiply_adds;
        counts->of[FALLBACK] += sign * (double)stats.fell_back;
    }
}

json_t *engines_to_json(const engine_counts *counts)
{
    double total = 0;
    for (int32_t engine = 0; engine <= FALLBACK; engine++)
        total += counts->of[engine];
    json_t *shares = json_object();
    for (int32_t engine = 0; engine <= FALLBACK; engine++) {
        if (counts->of[engine] > 0 &&
            json_object_set_new(shares, stats_of(engine).name,
                                json_real(counts->of[engine] / total)) != 0) {
            json_decref(shares);
            return NULL;
        }
    }
    return shares;
}

void engines_print(const json_t *report)
{
    const precision_def *precision = precision_named(json_text_at(report, "precision"));
    if (!precision || !precision->is_int8 || !(json_number_at(report, "steps") > 0))
        return;
    json_t *shares = json_object_get(report, "matmul_engines"), *share;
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
