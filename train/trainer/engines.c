#include "trainer/engines.h"

#include <ampkit/raw_matmul.h>

enum { FALLBACK = MAX_ENGINES };

static amp_matmul_engine_stats stats_of(int32_t engine)
{
    amp_matmul_engine_stats stats = {.name = "fp32 fallback"};
    if (engine < FALLBACK && engine < amp_matmul_engine_count())
        amp_matmul_get_engine_stats(engine, &stats, sizeof stats);
    return stats;
}

void engines_count(engine_usage *self, double sign)
{
    for (int32_t engine = 0; engine < MAX_ENGINES; engine++) {
        amp_matmul_engine_stats stats = stats_of(engine);
        self->multiply_adds[engine] += sign * (double)stats.multiply_adds;
        self->multiply_adds[FALLBACK] += sign * (double)stats.fell_back;
    }
}

void engines_summarize(engine_usage *self)
{
    double total = 0;
    for (int32_t engine = 0; engine <= FALLBACK; engine++)
        total += self->multiply_adds[engine];
    int32_t used = 0;
    for (int32_t engine = 0; engine <= FALLBACK; engine++) {
        if (self->multiply_adds[engine] > 0) {
            self->names[used] = stats_of(engine).name;
            self->shares[used++] = self->multiply_adds[engine] / total;
        }
    }
    self->names[used] = NULL;
}
