/* Merging a word's characters into tokens: always the pair of the lowest rank, the leftmost first.
 *
 * A long word is merged a window at a time, which takes linear time and stays in the cache. That is
 * exact if the two tokens at each seam, merged anew on their own, come out as the same two: for the
 * first merge across the seam in the whole word would also be made in those two alone. */
#include "tokenizer/bpe.h"
#include "tokenizer/unicode.h"

#include <string.h>

enum { FIRST_WINDOW = 1024, MAX_WINDOW = 1 << 30, CACHE_SLOTS = 8192, WORDS_BEFORE_CACHE = 2048 };

#define NO_MERGE UINT64_MAX

/* A symbol in the window, linked to its living neighbours. */
typedef struct merge_node {
    int32_t id, merged_id; /* its own, and what it makes with the next */
    int32_t previous, next;
} merge_node;

typedef struct merged_token {
    int32_t id;
    int64_t end; /* among the word's symbols */
} merged_token;

/* A short word, and where its tokens were last written. */
typedef struct cached_word {
    int64_t first;
    uint8_t count, size;
    char bytes[22];
} cached_word;

amp_status token_list_add(token_list *self, int32_t id, span origin)
{
    if (self->count == self->capacity)
        TRY(RESERVE(self->ids, self->capacity, self->count + 1));
    if (self->keeps_origins) {
        TRY(RESERVE(self->origins, self->origins_capacity, self->count + 1));
        self->origins[self->count] = origin;
    }
    self->ids[self->count++] = id;
    return AMP_OK;
}

void token_list_free(token_list *self)
{
    free(self->ids);
    free(self->origins);
}

void bpe_workspace_free(bpe_workspace *work)
{
    token_list_free(&work->symbols);
    free(work->nodes);
    free(work->tree);
    free(work->merged);
    free(work->cache);
}

/* ---- From characters to symbols ---- */

static bool has_byte_tokens(const bpe_model *self, slice character)
{
    for (int64_t i = 0; i < character.size; i++)
        if (self->byte_ids[(uint8_t)character.bytes[i]] < 0)
            return false;
    return true;
}

/* Adds the unknown token that waits, if one does. */
static amp_status add_unknown(const bpe_model *self, span *unknown, token_list *symbols)
{
    span origin = *unknown;
    if (origin.start < 0)
        return AMP_OK;
    unknown->start = -1;
    return self->unk_id < 0
               ? FAIL(AMP_ERR_FORMAT,
                      "the text needs the tokenizer's \"unk_token\", which its vocabulary lacks")
               : token_list_add(symbols, self->unk_id, origin);
}

/* As in `tokenizers`, bytes overtake an unknown token that waits, and a model with neither drops
 * the character. */
static amp_status add_missing(const bpe_model *self, slice character, span *unknown,
                              token_list *symbols)
{
    span origin = slice_origin(character, 0, character.size);
    if (has_byte_tokens(self, character)) {
        for (int64_t i = 0; i < character.size; i++)
            TRY(token_list_add(symbols, self->byte_ids[(uint8_t)character.bytes[i]], origin));
    } else if (self->has_unk) {
        if (!self->fuse_unk)
            TRY(add_unknown(self, unknown, symbols));
        *unknown = (span){unknown->start < 0 ? origin.start : unknown->start, origin.end};
    }
    return AMP_OK;
}

static amp_status find_symbols(const bpe_model *self, slice word, token_list *symbols)
{
    span unknown = {-1, -1};
    symbols->count = 0;
    for (int64_t start = 0, end = 0; start < word.size; start = end) {
        int32_t code = next_code(word, &end);
        int32_t id = code < BYTE_LEVEL_CODES
                         ? self->code_ids[code]
                         : vocabulary_id(&self->vocab, slice_part(word, start, end));
        if (id < 0) {
            TRY(add_missing(self, slice_part(word, start, end), &unknown, symbols));
            continue;
        }
        TRY(add_unknown(self, &unknown, symbols));
        TRY(token_list_add(symbols, id, slice_origin(word, start, end)));
    }
    return add_unknown(self, &unknown, symbols);
}

/* ---- Merging one window ----
 *
 * The tree is a tournament: leaf `count + i` has the rank and position of the pair that starts at
 * symbol i, and each inner node the least of its two children. */

static uint64_t rank_pair(const bpe_model *self, merge_node *nodes, int32_t count, int32_t position)
{
    merge_node *node = &nodes[position];
    if (node->next == count)
        return NO_MERGE;
    const pair_entry *merge =
        pair_map_slot(&self->merges, pair_key(node->id, nodes[node->next].id));
    node->merged_id = merge->id;
    return merge->key ? (uint64_t)merge->rank << 32 | (uint32_t)position : NO_MERGE;
}

static void set_leaf(uint64_t *tree, int64_t index, uint64_t value)
{
    for (tree[index] = value; index > 1; tree[index /= 2] = value)
        value = tree[index ^ 1] < value ? tree[index ^ 1] : value;
}

static void merge_nodes(const bpe_model *self, merge_node *nodes, uint64_t *tree, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        tree[(int64_t)count + i] = rank_pair(self, nodes, count, i);
    for (int64_t i = count - 1; i > 0; i--)
        tree[i] = tree[2 * i] < tree[2 * i + 1] ? tree[2 * i] : tree[2 * i + 1];
    while (tree[1] != NO_MERGE) {
        int32_t left = (int32_t)(uint32_t)tree[1], right = nodes[left].next;
        int32_t before = nodes[left].previous, after = nodes[right].next;
        nodes[left].id = nodes[left].merged_id;
        nodes[left].next = after;
        nodes[after].previous = left;
        set_leaf(tree, (int64_t)count + right, NO_MERGE);
        set_leaf(tree, (int64_t)count + left, rank_pair(self, nodes, count, left));
        if (before >= 0)
            set_leaf(tree, (int64_t)count + before, rank_pair(self, nodes, count, before));
    }
}

/* Leaves the tokens of the symbols from `start` to `end` in the workspace's nodes. */
static amp_status merge_window(const bpe_model *self, bpe_workspace *work, int64_t start,
                               int64_t end)
{
    if (end - start > MAX_WINDOW)
        return FAIL(AMP_ERR_UNSUPPORTED, "a word is too long for this tokenizer's merges");
    int32_t count = (int32_t)(end - start);
    TRY(RESERVE(work->nodes, work->nodes_capacity, count + 1));
    TRY(RESERVE(work->tree, work->tree_capacity, 2 * (int64_t)count));
    for (int32_t i = 0; i < count; i++)
        work->nodes[i] = (merge_node){(int32_t)work->symbols.ids[start + i], 0, i - 1, i + 1};
    merge_nodes(self, work->nodes, work->tree, count);
    return AMP_OK;
}

/* ---- Merging a word ---- */

static int64_t start_of_merged(const bpe_workspace *work, int64_t index)
{
    return index > 0 ? work->merged[index - 1].end : 0;
}

/* Keeps the first token of the window at `start`, and the others that end by `limit`. */
static amp_status keep_tokens(bpe_workspace *work, int64_t start, int64_t limit)
{
    TRY(RESERVE(work->merged, work->merged_capacity, work->merged_count + limit - start));
    const merge_node *node = work->nodes;
    do {
        work->merged[work->merged_count++] = (merged_token){node->id, start + node->next};
        if (start + node->next >= limit)
            break;
        node = &work->nodes[node->next];
    } while (start + node->next <= limit);
    return AMP_OK;
}

static amp_status check_seam(const bpe_model *self, bpe_workspace *work, int64_t right, bool *holds)
{
    int64_t start = start_of_merged(work, right - 1), seam = start_of_merged(work, right);
    TRY(merge_window(self, work, start, work->merged[right].end));
    *holds = start + work->nodes[0].next == seam;
    return AMP_OK;
}

static amp_status merge_in_windows(const bpe_model *self, bpe_workspace *work, int64_t window,
                                   bool *is_exact)
{
    int64_t count = work->symbols.count;
    work->merged_count = 0;
    *is_exact = true;
    for (int64_t start = 0; start < count && *is_exact;
         start = start_of_merged(work, work->merged_count)) {
        int64_t end = min_int(start + window, count), first = work->merged_count;
        TRY(merge_window(self, work, start, end));
        /* The last tokens would likely be others, given what follows. */
        TRY(keep_tokens(work, start, end < count ? end - window / 8 : end));
        if (first > 0)
            TRY(check_seam(self, work, first, is_exact));
    }
    return AMP_OK;
}

static amp_status merge_word(const bpe_model *self, bpe_workspace *work, const slice *word,
                             token_list *out)
{
    int32_t whole = self->ignore_merges ? vocabulary_id(&self->vocab, *word) : -1;
    if (whole >= 0)
        return token_list_add(out, whole, slice_origin(*word, 0, word->size));
    work->symbols.keeps_origins = out->keeps_origins;
    TRY(find_symbols(self, *word, &work->symbols));
    bool is_exact = false;
    for (int64_t window = FIRST_WINDOW; !is_exact; window *= 4)
        TRY(merge_in_windows(self, work, window, &is_exact));
    const span *origins = work->symbols.origins;
    for (int64_t i = 0; i < work->merged_count; i++) {
        span origin = {0, 0};
        if (out->keeps_origins) {
            origin = origins[start_of_merged(work, i)];
            origin.end = max_int(origin.end, origins[work->merged[i].end - 1].end);
        }
        TRY(token_list_add(out, work->merged[i].id, origin));
    }
    return AMP_OK;
}

static amp_status merge_cached_word(const bpe_model *self, bpe_workspace *work, const slice *word,
                                    token_list *out)
{
    cached_word *slot = &work->cache[hash_bytes(0, word->bytes, word->size) % CACHE_SLOTS];
    if (slice_equals(slice_of(slot->bytes, slot->size), *word)) {
        for (int64_t i = slot->first; i < slot->first + slot->count; i++)
            TRY(token_list_add(out, (int32_t)out->ids[i], (span){0, 0}));
        return AMP_OK;
    }
    int64_t first = out->count;
    TRY(merge_word(self, work, word, out));
    *slot = (cached_word){first, (uint8_t)(out->count - first), (uint8_t)word->size, ""};
    memcpy(slot->bytes, word->bytes, (size_t)word->size);
    return AMP_OK;
}

amp_status bpe_encode(const bpe_model *self, bpe_workspace *work, const slice *word,
                      token_list *out)
{
    int32_t id = word->size == 1 ? self->code_ids[(uint8_t)word->bytes[0]] : -1;
    if (id >= 0)
        return token_list_add(out, id, slice_origin(*word, 0, 1));
    if (++work->word_count == WORDS_BEFORE_CACHE && !out->keeps_origins) {
        work->cache = allocate(CACHE_SLOTS, sizeof *work->cache);
        if (!work->cache)
            return AMP_ERR_MEMORY;
    }
    return work->cache && word->size <= (int64_t)sizeof work->cache->bytes
               ? merge_cached_word(self, work, word, out)
               : merge_word(self, work, word, out);
}
