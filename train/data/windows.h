/* Windows of one long sequence, each with the next token at every position as its target. */
#ifndef AMPKIT_TRAIN_DATA_WINDOWS_H
#define AMPKIT_TRAIN_DATA_WINDOWS_H

#include "data/corpus.h"

/* A new reference to a corpus with no tokens yet, each of which will take `width` bytes. */
corpus *windows_new(const data_request *request, int width);

/* Checks the tokens that it has been given, and holds out their end. NULL after an error. */
amp_dataset *windows_finish(corpus *text, const data_request *request, int64_t vocabulary);

#endif
