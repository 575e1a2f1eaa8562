#include "tokenizer/pair_map.h"

int64_t slots_for(int64_t count)
{
    int64_t slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    return slots;
}

uint64_t unpredictable_seed(void)
{
    return (uint64_t)(seconds_now() * 1e9) * 0x9E3779B97F4A7C15U;
}

amp_status pair_map_init(pair_map *self, int64_t count)
{
    int64_t slots = slots_for(count);
    *self =
        (pair_map){allocate(slots, sizeof *self->slots), (uint64_t)slots - 1, unpredictable_seed()};
    return self->slots ? AMP_OK : AMP_ERR_MEMORY;
}
