/* The CPU's table as a module, with the fault that the build chooses. */
#include <ampkit/backend.h>

enum {
    fault_newer,
    fault_incomplete,
    fault_closed,
    fault_silent,
    fault_unnamed,
    fault_second_toy,
    fault_careless
};

static amp_backend cpu;

/* Rounds a weight's gradient too little, which no loss would show. */
static amp_status careless_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    amp_matmul_launch changed = *launch;
    changed.precision = launch->out.buffer.dtype;
    return cpu.matmul(device, &changed);
}

static const amp_backend *open_table(const char *device_type)
{
    (void)device_type;
    static amp_backend table;
    amp_backend_get("cpu", &cpu, sizeof cpu);
    table = cpu;
    switch (FAULT) {
    case fault_careless: table.matmul = careless_matmul; return &table;
    case fault_incomplete: table.scatter_add = NULL; return &table;
    case fault_closed: amp_error_set(AMP_ERR_DEVICE, "the card is not plugged in"); return NULL;
    case fault_silent: return NULL;
    default: return &table;
    }
}

// NOLINTBEGIN(misc-redundant-expression): in one build each, the fault is the one compared with
AMP_API const amp_backend_module amp_backend_entry = {
    .size = sizeof amp_backend_entry,
    .version = AMP_BACKEND_VERSION + (FAULT == fault_newer),
    .device_type = FAULT == fault_unnamed      ? NULL
                   : FAULT == fault_second_toy ? "toy"
                                               : "faulty",
    .autocast_dtype = AMP_FLOAT16,
    .open = open_table,
};
// NOLINTEND(misc-redundant-expression)
