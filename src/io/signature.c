#include "io/signature.h"

#include "base/memory.h"

#include <string.h>

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const struct {
    int64_t offset;
    const char *magic;
    int64_t length;
    const char *name;
} signatures[] = {
    {0, MAGIC("PK\3\4"), "a ZIP archive, as .npz files and those of torch.save() are too"},
    {0, MAGIC("\x1f\x8b"), "gzipped"},
    {0, MAGIC("BZh"), "compressed with bzip2"},
    {0, MAGIC("\3757zXZ"), "compressed with xz"},
    {0, MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd"},
    {0, MAGIC("7z\xbc\xaf"), "a 7z archive"},
    {257, MAGIC("ustar"), "a tar archive"},
    {0, MAGIC("\x80\2"), "a pickle"},
    {0, MAGIC("\x80\4\x95"), "a pickle"},
    {0, MAGIC("\x80\5\x95"), "a pickle"},
    {0, MAGIC("\x93NUMPY"), "a NumPy .npy array"},
    {0, MAGIC("GGUF"), "a GGUF file"},
    {4, MAGIC("\0\0\0\0{\""), "a safetensors file"},
    {0, MAGIC("PAR1"), "a Parquet file"},
    {0, MAGIC("ARROW1"), "an Arrow file"},
    {0, MAGIC("\x89HDF"), "an HDF5 file"},
    {0, MAGIC("SQLite format"), "an SQLite database"},
    {0, MAGIC("\x89PNG"), "a PNG image"},
    {0, MAGIC("\xff\xd8\xff"), "a JPEG image"},
    {0, MAGIC("%PDF-"), "a PDF document"},
    {0, MAGIC("\xff\xfe\0\0"), "in UTF-32; save it as UTF-8"},
    {0, MAGIC("\0\0\xfe\xff"), "in UTF-32; save it as UTF-8"},
    {0, MAGIC("\xff\xfe"), "in UTF-16; save it as UTF-8"},
    {0, MAGIC("\xfe\xff"), "in UTF-16; save it as UTF-8"},
};

const char *signature_name(const void *start, int64_t size)
{
    for (int32_t i = 0; i < COUNT_OF(signatures); i++)
        if (signatures[i].offset + signatures[i].length <= size &&
            memcmp((const char *)start + signatures[i].offset, signatures[i].magic,
                   (size_t)signatures[i].length) == 0)
            return signatures[i].name;
    return NULL;
}
