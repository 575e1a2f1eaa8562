/* Any bytes as an IDX file, plain or gzipped. */
#include "data/idx.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    amp_scope scope = amp_scope_begin();
    idx_file file;
    if (idx_open(&file, fuzz_file("file", data, size)) == AMP_OK && idx_load(&file) == AMP_OK) {
        int64_t count = 1;
        for (int dim = 0; dim < file.ndim; dim++)
            count *= file.shape[dim];
        fuzz_require(count > 0 && count * file.element_size == file.bytes);
        idx_element(&file, count - 1);
    }
    idx_close(&file);
    amp_scope_end(scope);
    return 0;
}
