#include "ops/gated.h"

#include "tensor/launch.h"
#include "tensor/table.h"

/* Each call recomputes its lookup tables, which pays off from this many elements. */
enum { MIN_ELEMENTS_TO_LOOK_UP = 6 * TABLE_ENTRIES };

/* A program that is being written, and its inputs. The first is x. */
typedef struct gated_program {
    const unary_function *activation;
    program p;
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS];
    int32_t input_count;
} gated_program;

typedef enum function_part { VALUE, DERIVATIVE } function_part;

/* What add_part() gives for a part that the program computes. */
enum { NO_TABLE = -1 };

static value_id add_input(gated_program *self, amp_tensor *input)
{
    self->inputs[self->input_count] = input;
    return self->input_count++;
}

/* The far negative tail is 0, as PyTorch's GELU's is. It would end in subnormals, which send the
 * next matmul off the bf16 instructions: a pretrained ViT has them in a twentieth of its work. */
static value_id emit_computed(program *p, const unary_function *activation, function_part part)
{
    value_id exact =
        part == VALUE ? activation->value(p, 0) : activation->chain(p, emit_constant(p, 1), 0);
    value_id is_tail = emit_binary(p, AMP_OP_LESS, emit_unary(p, AMP_OP_ABS, exact),
                                   emit_mul(p, 0, emit_constant(p, -0x1p-64)));
    return emit_select(p, is_tail, emit_constant(p, 0), exact);
}

/* Adds the part's table as an input, if looking it up is faster. It gives the same bits. */
static value_id add_part(gated_program *self, function_part part)
{
    const amp_tensor *x = self->inputs[0];
    if (!dtype_is_low(x->dtype) || tensor_numel(x) < MIN_ELEMENTS_TO_LOOK_UP ||
        !device_has(tensor_device(x), AMP_BACKEND_LOOKUP))
        return NO_TABLE;
    program function;
    program_begin(&function, 1);
    program_output(&function, emit_computed(&function, self->activation, part));
    amp_tensor *table = table_of(&function, x->dtype, tensor_device(x));
    /* As a scalar, so that its strides are 0. */
    return add_input(self, table ? tensor_alias(table, &(tensor_layout){0}) : NULL);
}

static value_id emit_part(gated_program *self, function_part part, value_id table)
{
    return table == NO_TABLE ? emit_computed(&self->p, self->activation, part)
                             : emit_binary(&self->p, AMP_OP_LOOKUP, 0, table);
}

amp_status gated_forward(const gated *self, amp_tensor *y)
{
    TRY(error_stuck());
    gated_program f = {.activation = self->activation, .inputs = {self->x}, .input_count = 1};
    value_id values = add_part(&f, VALUE), up = self->up ? add_input(&f, self->up) : 0;
    program_begin(&f.p, f.input_count);
    value_id value = emit_part(&f, VALUE, values);
    program_output(&f.p, self->up ? emit_mul(&f.p, value, up) : value);
    return tensor_run(&f.p, dtype_compute(y->dtype), f.inputs, &y);
}

amp_status gated_backward(const gated *self, amp_tensor *grad_y, amp_tensor *grad_x,
                          amp_tensor *grad_up)
{
    TRY(error_stuck());
    gated_program f = {.activation = self->activation, .inputs = {self->x}, .input_count = 1};
    value_id grad = add_input(&f, grad_y), derivatives = add_part(&f, DERIVATIVE);
    value_id up = self->up ? add_input(&f, self->up) : 0;
    value_id values = self->up ? add_part(&f, VALUE) : NO_TABLE;
    program_begin(&f.p, f.input_count);
    value_id grad_value = self->up ? emit_mul(&f.p, grad, up) : grad;
    program_output(&f.p, emit_mul(&f.p, grad_value, emit_part(&f, DERIVATIVE, derivatives)));
    if (self->up)
        program_output(&f.p, emit_mul(&f.p, grad, emit_part(&f, VALUE, values)));
    return tensor_run(&f.p, dtype_compute(grad_x->dtype), f.inputs, TENSORS(grad_x, grad_up));
}
