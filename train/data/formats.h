/* The readers in the table of formats. Each runs inside a scope, and gives a new reference or NULL.
 */
#ifndef AMPKIT_TRAIN_DATA_FORMATS_H
#define AMPKIT_TRAIN_DATA_FORMATS_H

#include "data/dataset.h"
#include "data/file_list.h"

amp_dataset *open_text(const data_request *request, const file_list *files);
amp_dataset *open_jsonl(const data_request *request, const file_list *files);

/* These take no list, and read the request's path. */
amp_dataset *open_bytes(const data_request *request, const file_list *files);
amp_dataset *open_uint16(const data_request *request, const file_list *files);
amp_dataset *open_token_file(const data_request *request, const file_list *files);
amp_dataset *open_images(const data_request *request, const file_list *files);

/* Whether contents that begin with these bytes are one of llm.c's token files. */
bool has_token_header(const uint8_t *start, int64_t size);

#endif
