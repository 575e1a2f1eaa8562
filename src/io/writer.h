/* Writing a safetensors file, for those who have more to do before it is committed. */
#ifndef AMPKIT_IO_WRITER_H
#define AMPKIT_IO_WRITER_H

#include <ampkit/files.h>
#include <ampkit/tensor.h>

/* Writes what amp_safetensors_save() would. Needs an open scope, which owns the result. */
amp_replacement *safetensors_write(const char *path, const amp_list *tensors,
                                   const char *const *metadata);

#endif
