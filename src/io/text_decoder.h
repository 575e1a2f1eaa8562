/* Decoding a file's contents as text, in one piece or in several. */
#ifndef AMPKIT_IO_TEXT_DECODER_H
#define AMPKIT_IO_TEXT_DECODER_H

#include <ampkit/core.h>

enum { MAX_CHARACTER_BYTES = 4 };

/* Starts as zeros, but for the path. */
typedef struct text_decoder {
    const char *path;      /* for messages; borrowed */
    const char *signature; /* what the file seems to be, if it is not text */
    int64_t offset, newlines;
    bool after_carriage_return;
} text_decoder;

/* Checks the next `*size` bytes, which end with a whole character, and then cleans them in place as
 * amp_file_decode_text() does. After an error they are unchanged. */
amp_status text_decode(text_decoder *decoder, uint8_t *data, int64_t *size);

#endif
