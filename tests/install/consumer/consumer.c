/* A user's program, valid as C and as C++. */
#include <ampkit/ampkit.h>

#include <stdio.h>

int main(void)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = amp_full(0.5, AMP_DIMS(4, 4), AMP_FLOAT32, "cpu");
    amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT);
    amp_tensor *y = amp_matmul(x, x);
    amp_autocast_end();
    printf("%s %g\n", amp_dtype_name(amp_tensor_dtype(y)), amp_item(amp_sum(y)));
    return amp_scope_end(scope) == AMP_OK ? 0 : 1;
}
