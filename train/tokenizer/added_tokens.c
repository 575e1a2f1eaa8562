#include "tokenizer/added_tokens.h"

#include "tokenizer/config.h"
#include "tokenizer/unicode.h"

/* Also the most steps that a search takes for a byte of text. */
enum { MAX_TOKEN_BYTES = 1024 };

/* ---- Reading ---- */

static amp_status read_flags(added_token *token, const json_t *json, bool is_special)
{
    *token = (added_token){.special = is_special};
    TRY(read_flag(json, "special", &token->special));
    token->special |= is_special;
    token->normalized = !token->special;
    TRY(read_flag(json, "normalized", &token->normalized));
    TRY(read_flag(json, "lstrip", &token->lstrip));
    TRY(read_flag(json, "rstrip", &token->rstrip));
    return read_flag(json, "single_word", &token->single_word);
}

/* As in `tokenizers`, a token has the model's id for its text, or else the next one, whatever id
 * the file gives. A token that is listed again takes the new flags, unless it is only `named`. */
static amp_status add_token(added_tokens *self, const json_t *json, const vocabulary *model,
                            bool named)
{
    slice content = token_content(json);
    if (!content.bytes)
        return FAIL(AMP_ERR_FORMAT, "an added token's \"content\" must be a string");
    int32_t index = vocabulary_index(&self->vocab, content);
    if (content.size == 0 || (index >= 0 && named))
        return AMP_OK;
    if (index < 0) {
        int32_t id = vocabulary_id(model, content);
        index = self->vocab.count;
        TRY(vocabulary_add(&self->vocab, content, id >= 0 ? id : self->next_id++));
    }
    return read_flags(&self->tokens[index], json, named);
}

static amp_status add_tokens(added_tokens *self, const json_t *const lists[3],
                             const vocabulary *model)
{
    int64_t count = 0;
    for (int i = 0; i < 3; i++)
        count += (int64_t)json_array_size(lists[i]);
    TRY(vocabulary_init(&self->vocab, count));
    self->tokens = allocate(count, sizeof *self->tokens);
    if (!self->tokens)
        return AMP_ERR_MEMORY;
    self->next_id = model->count;
    for (int i = 0; i < 3; i++)
        for (size_t k = 0; k < json_array_size(lists[i]); k++)
            TRY(add_token(self, json_array_get(lists[i], k), model, i == 2));
    return AMP_OK;
}

static amp_status append_form(void *forms, const slice *form)
{
    if (form->size > MAX_TOKEN_BYTES)
        return FAIL(AMP_ERR_UNSUPPORTED, "an added token of more than %d bytes is not supported",
                    MAX_TOKEN_BYTES);
    return buffer_copy(forms, *form);
}

static amp_status find_forms(added_tokens *self, const step_list *normalizer)
{
    step_runner runner;
    runner_init(&runner, normalizer, self->vocab.texts.size, false);
    amp_status status = AMP_OK;
    for (int32_t i = 0; i < self->vocab.count && status == AMP_OK; i++) {
        slice content = vocabulary_text(&self->vocab, i);
        int64_t start = self->forms.size;
        status = self->tokens[i].normalized
                     ? run_steps(&runner, &content, append_form, &self->forms)
                     : append_form(&self->forms, &content);
        self->tokens[i].form = (span){start, self->forms.size};
    }
    runner_free(&runner);
    return status;
}

slice added_token_form(const added_tokens *self, int32_t index)
{
    span form = self->tokens[index].form;
    return slice_part(buffer_slice(&self->forms), form.start, form.end);
}

static void trie_insert(trie *self, slice form, int32_t index)
{
    pair_entry *edge = NULL;
    for (int64_t i = 0; i < form.size; i++) {
        uint64_t key = pair_key(edge ? edge->id : 0, (uint8_t)form.bytes[i]);
        edge = pair_map_slot(&self->edges, key);
        if (!edge->key)
            *edge = (pair_entry){key, -1, ++self->node_count};
    }
    if (edge && edge->rank < 0) {
        edge->rank = index;
        self->starts[(uint8_t)form.bytes[0]] = true;
    }
}

static amp_status build_trie(added_tokens *self, trie *which, bool normalized)
{
    int64_t bytes = 0;
    for (int32_t i = 0; i < self->vocab.count; i++)
        bytes += self->tokens[i].normalized == normalized ? added_token_form(self, i).size : 0;
    TRY(pair_map_init(&which->edges, bytes));
    for (int32_t i = 0; i < self->vocab.count; i++)
        if (self->tokens[i].normalized == normalized)
            trie_insert(which, added_token_form(self, i), i);
    return AMP_OK;
}

amp_status added_tokens_read(added_tokens *self, const json_t *root, const json_t *config,
                             const vocabulary *model, const step_list *normalizer)
{
    const json_t *own = NULL;
    if (field(root, "added_tokens"))
        TRY(read_array(root, "added_tokens", &own));
    json_t *listed = config_added_tokens(config), *named = config_special_tokens(config);
    amp_status status = listed && named
                            ? add_tokens(self, (const json_t *[]){own, listed, named}, model)
                            : last_error();
    json_decref(listed);
    json_decref(named);
    TRY(status);
    TRY(find_forms(self, normalizer));
    TRY(build_trie(self, &self->raw, false));
    return build_trie(self, &self->normalized, true);
}

void added_tokens_free(added_tokens *self)
{
    vocabulary_free(&self->vocab);
    free(self->tokens);
    buffer_free(&self->forms);
    free(self->raw.edges.slots);
    free(self->normalized.edges.slots);
}

uint64_t added_tokens_hash(const added_tokens *self, uint64_t hash)
{
    uint64_t sum = vocabulary_hash(&self->vocab);
    for (int32_t i = 0; i < self->vocab.count; i++) {
        const added_token *token = &self->tokens[i];
        bool flags[] = {token->normalized, token->lstrip, token->rstrip, token->single_word};
        sum += hash_bytes((uint64_t)self->vocab.entries[i].id, flags, sizeof flags);
    }
    return hash_bytes(hash, &sum, sizeof sum);
}

/* ---- Searching ---- */

/* The index of the leftmost longest token from `match->end` on, which moves `match` to it; or -1.
 */
static int32_t find_next(const trie *self, slice text, span *match)
{
    int32_t index = -1;
    for (int64_t start = match->end; start < text.size && index < 0; start++) {
        if (!self->starts[(uint8_t)text.bytes[start]])
            continue;
        int32_t node = 0;
        for (int64_t end = start; end < text.size;) {
            const pair_entry *edge =
                pair_map_slot(&self->edges, pair_key(node, (uint8_t)text.bytes[end++]));
            if (!edge->key)
                break;
            node = edge->id;
            if (edge->rank >= 0) {
                index = edge->rank;
                *match = (span){start, end};
            }
        }
    }
    return index;
}

static bool touches_word(slice text, span match)
{
    return (match.start > 0 && is_word_character(previous_code(text, &match.start))) ||
           (match.end < text.size && is_word_character(next_code(text, &match.end)));
}

/* Widens a match by the white space that its token takes. Text up to `done` is taken already, and
 * `spaces_end` remembers the last run, so that none is scanned twice. */
static span widen(const added_token *token, slice text, span match, int64_t done,
                  int64_t *spaces_end)
{
    if (token->lstrip)
        match.start = done + skip_spaces_backward(slice_part(text, done, text.size),
                                                  max_int(match.start - done, 0));
    if (token->rstrip)
        match.end = *spaces_end = skip_spaces(text, max_int(match.end, *spaces_end));
    return match;
}

amp_status added_tokens_split(const added_tokens *self, const trie *which, slice text,
                              token_list *out, piece_visitor visit, void *context)
{
    int64_t done = 0, spaces_end = 0;
    for (span match = {0, 0}; which->node_count > 0;) {
        int32_t index = find_next(which, text, &match);
        if (index < 0)
            break;
        if (self->tokens[index].single_word && touches_word(text, match))
            continue;
        span taken = widen(&self->tokens[index], text, match, done, &spaces_end);
        if (taken.start >= taken.end)
            continue;
        slice before = slice_part(text, done, taken.start);
        if (before.size > 0)
            TRY(visit(context, &before));
        TRY(token_list_add(out, self->vocab.entries[index].id,
                           slice_origin(text, taken.start, taken.end)));
        done = taken.end;
    }
    slice rest = slice_part(text, done, text.size);
    return rest.size > 0 ? visit(context, &rest) : AMP_OK;
}
