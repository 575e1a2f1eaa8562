#include "cpu/matmul/packed.h"

#include "base/error.h"
#include "cpu/memory.h"
#include "device/builtin.h"

#include <stdlib.h>

/* A weight that is worth keeping packed meets many rows. */
enum { TYPICAL_ROWS = 1024 };

static const matmul_engine *engine_for(const matmul_problem *problem)
{
    const matmul_kernels *kernels = ISA_PICK(matmul_kernels);
    for (const matmul_engine *const *engine = kernels->engines; *engine; engine++)
        if ((*engine)->pack_b && (*engine)->accepts(problem))
            return *engine;
    return kernels->fallback;
}

char *packed_slab(const amp_packed_matrix *packed, const matmul_slab *slab)
{
    const slab_plan *plan = slab->plan;
    return (char *)packed->panels->handle + (slab->across * plan->down + slab->down) * plan->bytes;
}

static void pack_slabs(const amp_packed_matrix *packed, const matmul_problem *problem,
                       const slab_plan *plan, const pack_scratch *scratch, int32_t threads)
{
    matmul_slab slab = {.engine = packed->engine, .plan = plan};
    for (slab.across = 0; slab.across < plan->across; slab.across++) {
        for (slab.down = 0; slab.down < plan->down; slab.down++) {
            slab_locate(&slab, problem, packed_slab(packed, &slab));
            slab_pack(&slab, scratch, threads);
        }
    }
}

amp_status cpu_matmul_pack(amp_packed_matrix *packed, pool *memory)
{
    amp_matrix b = packed->matrix;
    matmul_problem problem = {.out = matrix_by_rows(NULL, AMP_FLOAT32, TYPICAL_ROWS, b.cols),
                              .a = matrix_by_rows(NULL, b.dtype, TYPICAL_ROWS, b.rows),
                              .b = b,
                              .batch = 1,
                              .mode = packed->mode};
    if (b.rows == 0 || b.cols == 0 || b.dtype == AMP_FLOAT64)
        return AMP_OK;
    const matmul_engine *engine = engine_for(&problem);
    slab_plan plan = plan_slabs(engine, b.rows, b.cols);
    int32_t threads = amp_get_num_threads();
    arena counter = {0};
    pack_scratch_take(&counter, engine, &plan, threads);

    pool_block *scratch = cpu_scratch_acquire(counter.used);
    if (!scratch)
        return error_last();
    packed->panels = pool_acquire(memory, plan.across * plan.down * plan.bytes, "cpu");
    if (packed->panels) {
        packed->engine = engine;
        pack_scratch taken =
            pack_scratch_take(&(arena){.base = scratch->handle}, engine, &plan, threads);
        pack_slabs(packed, &problem, &plan, &taken, threads);
    }
    cpu_scratch_release(scratch);
    return packed->panels ? AMP_OK : error_last();
}
