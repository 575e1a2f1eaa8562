/* Text files as one sequence: their bytes, or the ids of each as if it were tokenized whole. */
#include "base/folders.h"
#include "data/encode_queue.h"
#include "data/formats.h"
#include "data/text_cuts.h"
#include "data/windows.h"

#include <string.h>

enum { PIECE_BYTES = 1 << 17 };

typedef struct text_reader {
    const data_request *request;
    corpus *corpus;
    encode_queue queue;
    char *buffer;
    int64_t capacity;
    /* The special tokens round a text, of which `leading` come before it. */
    const int64_t *special;
    int64_t special_count, leading;
    int64_t last_id;
} text_reader;

/* Points to the other formats, for a single file that is no text. */
static amp_status reading_failed(const data_request *request)
{
    if (last_error() != AMP_ERR_FORMAT || is_folder(request->path))
        return last_error();
    char cause[512];
    snprintf(cause, sizeof cause, "%s", amp_error_message());
    if (!strstr(cause, "is not UTF-8 text"))
        return AMP_ERR_FORMAT;
    amp_error_clear();
    return FAIL(AMP_ERR_FORMAT, "%s (for raw bytes or bare tokens, give `format` bytes or uint16)",
                cause);
}

/* ---- With a tokenizer ---- */

static amp_status find_special_tokens(text_reader *self)
{
    const amp_tokenizer *tokenizer = self->request->tokenizer;
    amp_tensor *alone = amp_list_find(amp_tokenizer_encode(tokenizer, "", 0, NULL), "tokens");
    amp_tensor *round = amp_list_find(amp_tokenizer_encode(tokenizer, "a", 1, NULL), "tokens");
    if (!alone || !round)
        return last_error();
    const int64_t *with_text = amp_tensor_data(round);
    self->special = amp_tensor_data(alone);
    self->special_count = amp_tensor_numel(alone);
    while (self->leading < self->special_count &&
           self->special[self->leading] == with_text[self->leading])
        self->leading++;
    return AMP_OK;
}

static amp_status encode_piece(void *context, encode_job *job)
{
    const text_reader *self = context;
    if (job_take_tokens(job, encode_bare(self->request->tokenizer, job->text, job->size)) != AMP_OK)
        return locate_error("%s", job->path);
    return AMP_OK;
}

static amp_status append_ids(text_reader *self, const int64_t *ids, int64_t first, int64_t end)
{
    if (first >= end)
        return AMP_OK;
    self->last_id = ids[end - 1];
    return store_append(&self->corpus->tokens, ids + first, end - first);
}

/* Puts an end token after the file before, unless that ends with one. */
static amp_status separate_files(text_reader *self)
{
    corpus *text = self->corpus;
    int64_t files = text->base.info.examples, eos = self->request->tokenizer_info.eos;
    if (files == 0 || eos < 0 || self->last_id == eos)
        return AMP_OK;
    TRY(append_ids(self, &eos, 0, 1));
    text->ends[files - 1]++;
    return AMP_OK;
}

static amp_status commit_piece(void *context, const encode_job *job)
{
    text_reader *self = context;
    if (job->starts_file) {
        TRY(separate_files(self));
        TRY(append_ids(self, self->special, 0, self->leading));
    }
    TRY(append_ids(self, job->ids, job->overlap, job->count));
    if (!job->ends_file)
        return AMP_OK;
    TRY(append_ids(self, self->special, self->leading, self->special_count));
    return corpus_end_example(self->corpus);
}

static amp_status tokenize_file(text_reader *self, amp_stream *stream, const char *path)
{
    encode_job job = {.path = path, .starts_file = true};
    for (int64_t size = 0;;) {
        TRY(RESERVE(self->buffer, self->capacity, size + PIECE_BYTES));
        int64_t got = amp_stream_read(stream, self->buffer + size, PIECE_BYTES);
        if (got < 0)
            return reading_failed(self->request);
        size += got;
        if (got < PIECE_BYTES) {
            job.size = size;
            job.ends_file = true;
            return size > 0 ? queue_push(&self->queue, job, self->buffer) : AMP_OK;
        }
        text_cut cut;
        if (find_cut(self->request->tokenizer, self->buffer, size - got, size, &cut) != AMP_OK)
            return locate_error("%s", path);
        if (cut.at == 0)
            continue;
        job.size = cut.at;
        TRY(queue_push(&self->queue, job, self->buffer));
        job = (encode_job){.path = path, .overlap = cut.overlap_ids};
        size -= cut.overlap_start;
        memmove(self->buffer, self->buffer + cut.overlap_start, (size_t)size);
    }
}

/* ---- Either way ---- */

static amp_status read_file(text_reader *self, const char *path)
{
    amp_stream *stream = amp_stream_open(path, true);
    if (stream && self->request->tokenizer)
        return tokenize_file(self, stream, path);
    if (!stream || store_append_stream(&self->corpus->tokens, stream, 0) != AMP_OK)
        return reading_failed(self->request);
    return corpus_end_example(self->corpus);
}

static amp_status read_files(text_reader *self, const file_list *files)
{
    if (self->request->tokenizer)
        TRY(find_special_tokens(self));
    for (int64_t i = 0; i < files->count; i++) {
        amp_scope scope = amp_scope_begin();
        read_file(self, files->paths[i]);
        TRY(amp_scope_end(scope));
    }
    return queue_flush(&self->queue);
}

amp_dataset *open_text(const data_request *request, const file_list *files)
{
    int width = !request->tokenizer ? 1 : request->tokenizer_info.vocabulary <= 1 << 16 ? 2 : 4;
    text_reader self = {.request = request, .corpus = windows_new(request, width)};
    self.queue = (encode_queue){.encode = encode_piece, .commit = commit_piece, .context = &self};
    bool is_read = self.corpus && read_files(&self, files) == AMP_OK;
    queue_free(&self.queue);
    free(self.buffer);
    if (!is_read)
        return NULL;
    return windows_finish(self.corpus, request, request_vocabulary(request, BYTE_VOCABULARY));
}
