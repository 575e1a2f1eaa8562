#include "cpu/matmul/epilogue.h"

#include "cpu/primitives.h"
#include "formats/dtype.h"

static void move_to_part(amp_strided *moved, const amp_strided *operands, int32_t count,
                         const epilogue_part *part)
{
    for (int32_t i = 0; i < count; i++) {
        moved[i] = operands[i];
        for (int32_t d = 0; d < 3; d++)
            moved[i].buffer.offset +=
                part->first[d] * operands[i].strides[d] * dtype_bytes(operands[i].buffer.dtype);
    }
}

void epilogue_run(const amp_pointwise_launch *epilogue, const epilogue_part *part)
{
    amp_strided inputs[AMP_MAX_PROGRAM_OPERANDS], outputs[AMP_MAX_PROGRAM_OPERANDS];
    move_to_part(inputs, epilogue->inputs, epilogue->input_count, part);
    move_to_part(outputs, epilogue->outputs, epilogue->output_count, part);
    amp_pointwise_launch launch = *epilogue;
    launch.shape = part->shape;
    launch.inputs = inputs;
    launch.outputs = outputs;
    ISA_PICK(cpu_kernels)->pointwise((amp_backend_device){0}, &launch);
}
