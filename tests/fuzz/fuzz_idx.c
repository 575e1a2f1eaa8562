/* Any bytes as an IDX file, plain or gzipped. */
#include "data/idx.h"
#include "fuzz.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = open(fuzz_file("file", data, size), O_RDONLY | O_CLOEXEC);
    fuzz_require(descriptor >= 0);
    idx_file file;
    if (idx_open(&file, descriptor, "file") && idx_load(&file)) {
        int64_t count = 1;
        for (int dim = 0; dim < file.ndim; dim++)
            count *= file.shape[dim];
        fuzz_require(count > 0 && count * file.element_size == file.bytes);
        idx_element(&file, count - 1);
    }
    idx_close(&file);
    return 0;
}
