/* Text that libampkit-train returns. */
#ifndef AMPKIT_TEXT_H
#define AMPKIT_TEXT_H

#include <ampkit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_text amp_text; /* bytes, and their length */

/* The bytes, with a NUL after them, borrowed from the text. NULL for NULL. */
AMP_API const char *amp_text_data(const amp_text *text);

/* Their number, without that NUL; -1 for NULL. */
AMP_API int64_t amp_text_size(const amp_text *text);

#ifdef __cplusplus
}
#endif

#endif
