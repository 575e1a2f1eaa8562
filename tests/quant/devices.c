#include "quant/devices.h"

#include "support/check.h"

#include <ampkit/backend.h>

#include <stddef.h>

static amp_backend cpu;

static bool is_float8(amp_buffer buffer)
{
    return amp_dtype_is_floating(buffer.dtype) && amp_dtype_size(buffer.dtype) == 1;
}

static amp_status refuse(void)
{
    return amp_error_set(AMP_ERR_DTYPE, "a launch has more than this back end knows");
}

static amp_status plain_copy(amp_backend_device device, const amp_copy_launch *launch)
{
    bool unknown = is_float8(launch->dst.buffer) || is_float8(launch->src.buffer);
    return unknown ? refuse() : cpu.copy(device, launch);
}

static amp_status plain_pointwise(amp_backend_device device, const amp_pointwise_launch *launch)
{
    bool unknown = false;
    for (int32_t i = 0; i < launch->input_count; i++)
        unknown = unknown || is_float8(launch->inputs[i].buffer);
    for (int32_t i = 0; i < launch->output_count; i++)
        unknown = unknown || is_float8(launch->outputs[i].buffer);
    for (int32_t i = 0; i < launch->instruction_count; i++)
        unknown = unknown || launch->instructions[i].opcode > AMP_OP_LOG1P;
    return unknown ? refuse() : cpu.pointwise(device, launch);
}

static amp_status plain_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    bool unknown = is_float8(launch->a.buffer) || is_float8(launch->b.buffer) ||
                   launch->a_scale.buffer.handle || launch->epilogue;
    return unknown ? refuse() : cpu.matmul(device, launch);
}

static amp_status decline_cast(amp_backend_device device, const amp_quantize_launch *launch)
{
    (void)device, (void)launch;
    return AMP_ERR_UNSUPPORTED;
}

static amp_status decline_epilogue(amp_backend_device device, const amp_matmul_launch *launch)
{
    return launch->epilogue ? AMP_ERR_UNSUPPORTED : cpu.fused_matmul(device, launch);
}

static void attach(const char *name, const amp_backend *backend)
{
    assert_ok(amp_device_type_register(name, AMP_BFLOAT16, "cpu"));
    assert_ok(amp_backend_attach(name, backend));
}

void attach_lesser_devices(void)
{
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));
    amp_backend table = cpu;
    table.matmul = plain_matmul;
    table.quantize = decline_cast;
    table.fused_matmul = decline_epilogue;
    attach("declines", &table);

    table.size = offsetof(amp_backend, empty_cache);
    attach("stores", &table);

    table.flags = 0;
    table.copy = plain_copy;
    table.pointwise = plain_pointwise;
    attach("minimal", &table);
}
