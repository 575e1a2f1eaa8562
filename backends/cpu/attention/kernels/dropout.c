/* Dropout keeps no mask: each pass draws a tile's part of it from the weights' positions. */
#include "cpu/attention/kernels/scores.h"
#include "cpu/simd/attention_ops.h"
#include "device/attention.h"

void draw_dropout(const walk *self)
{
    const amp_attention_launch *launch = self->launch;
    /* A counter serves four keys of one query, and so a lane of four rows. */
    uint64_t per_head = (uint64_t)ceil_div(launch->keys, 4);
    uint64_t per_query = per_head * (uint64_t)self->plan->heads, seed = launch->seed;
    uint64_t corner = launch->position + (uint64_t)self->keys.first / 4 +
                      (uint64_t)self->head * per_head +
                      (uint64_t)(self->queries.first + self->lanes.first) * per_query;
    vf threshold = vf_splat((float)launch->dropout * 0x1p24F);
    vf kept = vf_splat((float)attention_kept_factor(launch->dropout));
    const grid factors = self->dropout;
    for (int64_t lane = 0; lane < self->lanes.count; lane += VF_LANES) {
        uint64_t counter = corner + (uint64_t)lane * per_query;
        for (int64_t key = 0, keys = self->keys.count; key < keys; key += 4) {
            vf draws[4];
            vf_philox(draws, seed, counter++, per_query);
            for (int64_t i = 0; i < 4; i++)
                vf_store(grid_at(factors, key + i, lane),
                         vf_select(vf_less(draws[i], threshold), vf_splat(0), kept));
        }
    }
}
