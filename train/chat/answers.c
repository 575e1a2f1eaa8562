/* An answer is what the model has to generate: all from the end of the generation prompt to the
 * token that ends the turn.
 *
 * Searching the text for an answer fails when the template changes it or it occurs twice. Rendering
 * each prefix of the conversation takes quadratic time, and fails when the template rewrites
 * earlier turns. So one render records the origin of each byte, which gives each turn and the
 * message's own bytes in it. What is left is to split the template's text in a turn, before those
 * bytes and after them. A few more renders, the probes, show how. */
#include "chat/answers.h"

#include <ctype.h>

typedef struct byte_range {
    int64_t start, end;
} byte_range;

typedef struct turn_bytes {
    byte_range all;
    byte_range own; /* from the first to the last byte that came from the message; may be empty */
    bool is_ambiguous; /* it is written in several places */
    bool has_others;   /* it holds bytes of another message */
    bool is_echoed;    /* the message has bytes outside it */
} turn_bytes;

typedef struct token_list {
    const int64_t *ids;
    const byte_range *bytes;
    int64_t count;
} token_list;

/* What the probes showed. Each is run when it is first needed. */
typedef struct probe {
    string prompt;     /* the generation prompt */
    string header;     /* what precedes a plain answer in its turn, if that is not the last turn */
    int64_t end_token; /* the first special token after such an answer, or -1 */
    bool has_prompt, has_answer;
} probe;

/* The header may depend on whose turn came before. */
enum { AFTER_NOTHING, AFTER_SYSTEM, AFTER_USER, AFTER_ASSISTANT, AFTER_TOOL, AFTER_COUNT };

typedef struct marker {
    sandbox *box;
    const conversation *chat;
    const amp_tokenizer *tokenizer;
    int64_t eos;
    string text;
    token_list tokens;
    bool *trained;
    probe probes[AFTER_COUNT];
} marker;

static _Noreturn void cannot_tell(const marker *m, int64_t index, const char *why)
{
    UNSUPPORTED(m->box,
                "cannot tell which tokens are the answer of messages[%lld]: %s; "
                "{%% generation %%} tags in the chat template would say",
                (long long)index, why);
}

static bool is_blank(sandbox *box, string text, byte_range range)
{
    return string_strip(box, string_part(text, range.start, range.end), NULL, SIDE_LEFT).size == 0;
}

/* ---- Turns ---- */

static bool is_empty(byte_range range)
{
    return range.start == range.end;
}

/* Of the runs of bytes that were written in a message's turn, the real one has the message's own
 * bytes, or else more than white space. */
static int rank_of(sandbox *box, string text, const turn_bytes *turn)
{
    if (!is_empty(turn->own))
        return 3;
    return is_empty(turn->all) ? 0 : 2 - is_blank(box, text, turn->all);
}

static turn_bytes read_run(string text, int64_t start, turn_bytes *turns)
{
    int64_t index = text.origins[start].turn - 1, at = start;
    turn_bytes run = {0};
    for (; at < text.size && text.origins[at].turn - 1 == index; at++) {
        int64_t message = source_message(text.origins[at].source);
        if (message >= 0 && message == index) {
            run.own = (byte_range){is_empty(run.own) ? at : run.own.start, at + 1};
        } else if (message >= 0) {
            run.has_others = true;
            turns[message].is_echoed = true;
        }
    }
    run.all = (byte_range){start, at};
    return run;
}

static turn_bytes *find_turns(sandbox *box, string text, int64_t count)
{
    turn_bytes *turns = sandbox_allocate(box, count, sizeof *turns);
    memset(turns, 0, (size_t)count * sizeof *turns);
    for (int64_t at = 0; at < text.size;) {
        int64_t index = text.origins[at].turn - 1;
        turn_bytes run = read_run(text, at, turns);
        at = run.all.end;
        if (index < 0)
            continue;
        int gain = rank_of(box, text, &run) - rank_of(box, text, &turns[index]);
        run.is_echoed = turns[index].is_echoed;
        if (gain > 0)
            turns[index] = run;
        turns[index].is_ambiguous |= gain == 0;
    }
    return turns;
}

/* ---- Tokens ---- */

static amp_list *tokenize(const marker *m, string text, token_list *tokens)
{
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.add_special_tokens = false;
    options.with_offsets = true;
    spend_steps(m->box, text.size / 4);
    amp_list *list = amp_tokenizer_encode(m->tokenizer, text.bytes, text.size, &options);
    if (!list)
        sandbox_escape(m->box);
    *tokens = (token_list){amp_tensor_data(amp_list_find(list, "tokens")),
                           amp_tensor_data(amp_list_find(list, "offsets")),
                           amp_tensor_numel(amp_list_find(list, "tokens"))};
    return list;
}

static bool is_special(const marker *m, int64_t id)
{
    spend_steps(m->box, 16);
    amp_scope scope = amp_scope_begin();
    bool vanishes = amp_text_size(amp_tokenizer_decode(m->tokenizer, &id, 1, true)) == 0 &&
                    amp_text_size(amp_tokenizer_decode(m->tokenizer, &id, 1, false)) > 0;
    if (amp_scope_end(scope) != AMP_OK)
        sandbox_escape(m->box);
    return vanishes || id == m->eos;
}

/* The first token that has a byte at or after `at`. A special token may have swallowed the white
 * space beside it, which does not count. */
static int64_t token_at(const marker *m, int64_t at)
{
    const byte_range *bytes = m->tokens.bytes;
    int64_t low = 0, high = m->tokens.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (bytes[middle].end > at || bytes[middle].start >= at)
            high = middle;
        else
            low = middle + 1;
    }
    if (low == m->tokens.count || bytes[low].start >= at)
        return low;
    return low + (is_blank(m->box, m->text, (byte_range){at, bytes[low].end}) &&
                  is_special(m, m->tokens.ids[low]));
}

/* The token after the last one that has a byte before `at`. */
static int64_t token_after(const marker *m, int64_t at)
{
    int64_t token = token_at(m, at);
    return token + (token < m->tokens.count && m->tokens.bytes[token].start < at);
}

static void mark(marker *m, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++)
        m->trained[i] = true;
}

/* ---- Probes ---- */

static value messages_before(const marker *m, int64_t index)
{
    value prefix = collection_value(m->box, VALUE_LIST);
    for (int64_t i = 0; i < index; i++)
        value_push(m->box, prefix, m->chat->messages.members->items[i]);
    return prefix;
}

/* In the form that the message at `index` has, which the template is known to take. */
static void add_message(const marker *m, value messages, const char *role, int64_t index)
{
    value content = message_get(m->box, m->chat->messages.members->items[index], "content");
    value_push(m->box, messages,
               message_new(m->box, messages.members->count, role, "x", content.kind == VALUE_LIST));
}

static int predecessor(const marker *m, int64_t index)
{
    static const char *const roles[] = {
        [AFTER_SYSTEM] = "system", [AFTER_USER] = "user", [AFTER_ASSISTANT] = "assistant"};
    if (index == 0)
        return AFTER_NOTHING;
    int role = AFTER_SYSTEM;
    while (role < AFTER_TOOL &&
           !message_has_role(m->box, m->chat->messages.members->items[index - 1], roles[role]))
        role++;
    return role;
}

static string render_probe(const marker *m, value messages, bool add_generation_prompt)
{
    m->box->activity = "in a trial conversation, made to find the answers: ";
    string text = conversation_render(m->box, m->chat, messages, add_generation_prompt);
    m->box->activity = "";
    return text;
}

/* The prompt is what follows the last turn, or what asking for a prompt adds to that turn. There is
 * none if asking changes nothing. */
static void probe_prompt(const marker *m, int64_t index, probe *found)
{
    value messages = messages_before(m, index);
    if (predecessor(m, index) <= AFTER_SYSTEM)
        add_message(m, messages, "user", index);
    string with = render_probe(m, messages, true);
    string without = render_probe(m, messages, false);
    int64_t shared = 0, start = with.size;
    while (shared < min_int(with.size, without.size) && with.bytes[shared] == without.bytes[shared])
        shared++;
    while (start > 0 && !with.origins[start - 1].source &&
           (start > shared || !with.origins[start - 1].turn))
        start--;
    found->prompt = string_part(with, shared < with.size ? start : with.size, with.size);
    found->has_prompt = true;
}

static void probe_answer(const marker *m, int64_t index, probe *found)
{
    value messages = messages_before(m, index);
    add_message(m, messages, "assistant", index);
    add_message(m, messages, "user", index);
    string text = render_probe(m, messages, false);
    turn_bytes turn = find_turns(m->box, text, index + 2)[index];
    if (is_empty(turn.own) || turn.is_ambiguous)
        cannot_tell(m, index, "a plain answer in its place does not appear once in its turn");
    /* A space before an answer is part of its first word. */
    found->header = string_strip(m->box, string_part(text, turn.all.start, turn.own.start),
                                 &(string){.bytes = " ", .size = 1}, SIDE_RIGHT);
    token_list tail;
    tokenize(m, string_part(text, turn.own.end, turn.all.end), &tail);
    found->end_token = -1;
    for (int64_t i = 0; i < tail.count && found->end_token < 0; i++)
        if (is_special(m, tail.ids[i]))
            found->end_token = tail.ids[i];
    found->has_answer = true;
}

/* ---- One answer ---- */

/* The bytes of `lead`, the start of a turn, that are its header; or -1. The prompt comes first,
 * since what a template adds after that, such as an empty think block, has to be generated. */
static int64_t match_header(const marker *m, int64_t index, string lead, probe *known)
{
    if (!known->has_prompt)
        probe_prompt(m, index, known);
    if (!is_blank(m->box, known->prompt, (byte_range){0, known->prompt.size})) {
        int64_t at = string_find(m->box, lead, known->prompt, 0);
        if (at >= 0)
            return at + known->prompt.size;
    }
    if (!known->has_answer)
        probe_answer(m, index, known);
    if (string_has_at(lead, 0, known->header))
        return known->header.size;
    /* The prompt may open a think block that this answer opens itself. */
    return lead.size > 0 && string_has_at(known->prompt, 0, lead) ? lead.size : -1;
}

static int64_t answer_start(marker *m, int64_t index, const turn_bytes *turn, probe *known)
{
    string lead = string_part(m->text, turn->all.start,
                              is_empty(turn->own) ? turn->all.end : turn->own.start);
    int64_t size = match_header(m, index, lead, known);
    if (size < 0) {
        /* The header differs from turn to turn, as a numbered one does. */
        *known = (probe){0};
        size = match_header(m, index, lead, known);
    }
    if (size < 0)
        cannot_tell(m, index, "its turn does not start as a plain answer's does");
    return turn->all.start + size;
}

/* Of tokens `first` to `end`, the template's text after an answer: the one that ends a plain
 * answer too, or the end-of-sequence token, or else the last special one; or -1. */
static int64_t find_end_token(const marker *m, int64_t index, int64_t first, int64_t end,
                              probe *known)
{
    const int64_t *ids = m->tokens.ids;
    int64_t last = -1;
    for (int64_t i = first; i < end; i++) {
        if (ids[i] == m->eos && last < 0)
            return i;
        if (!is_special(m, ids[i]))
            continue;
        if (last >= 0 && !known->has_answer)
            probe_answer(m, index, known);
        if (last >= 0 && (ids[last] == known->end_token || ids[last] == m->eos)) {
            bool runs_on = ids[i] == m->eos && ids[last] != m->eos && i == last + 1 &&
                           !isspace((uint8_t)m->text.bytes[m->tokens.bytes[i].start - 1]);
            return runs_on ? i : last;
        }
        last = i;
    }
    return last;
}

/* For a turn with no special token after its answer: it ends with its line, or with the
 * end-of-sequence token right after it. */
static int64_t end_in_plain_text(const marker *m, int64_t index, byte_range tail)
{
    bool calls =
        value_is_true(message_get(m->box, m->chat->messages.members->items[index], "tool_calls"));
    string text = string_part(m->text, tail.start, tail.end);
    int64_t size = string_strip(m->box, text, NULL, SIDE_RIGHT).size;
    int64_t next = token_after(m, tail.end);
    if (next < m->tokens.count && m->tokens.ids[next] == m->eos)
        return next + 1;
    if ((size == 0 || calls) && next < m->tokens.count && is_special(m, m->tokens.ids[next]))
        cannot_tell(m, index, "no token in its turn ends it");
    int64_t line = string_find(m->box, text, string_of("\n"), 0);
    if (line >= 0 && line < size && !calls)
        cannot_tell(m, index, "more lines follow it in its turn, with no special token to end it");
    return token_after(m, tail.start + (size > 0 ? size : min_int(text.size, 1)));
}

static bool says_nothing(sandbox *box, value message)
{
    value content = message_get(box, message, "content");
    return content.kind == VALUE_STRING
               ? is_blank(box, content.text, (byte_range){0, content.text.size})
               : !value_is_true(content);
}

static void mark_answer(marker *m, int64_t index, const turn_bytes *turn)
{
    if (is_empty(turn->own) && turn->is_echoed)
        cannot_tell(m, index, "it is not written in its own pass of a loop over the messages");
    bool is_dropped =
        is_empty(turn->own) && !says_nothing(m->box, m->chat->messages.members->items[index]);
    if (is_empty(turn->own) && is_blank(m->box, m->text, turn->all)) {
        if (is_dropped)
            cannot_tell(m, index, "it is left out");
        return;
    }
    if (turn->is_ambiguous)
        cannot_tell(m, index, "it is written more than once");
    if (turn->has_others)
        cannot_tell(m, index, "its turn holds text of another message");
    probe *known = &m->probes[predecessor(m, index)];
    /* A template may drop an answer that is all reasoning, but not a plain one. */
    if (is_dropped && !known->has_answer)
        probe_answer(m, index, known);
    int64_t start = answer_start(m, index, turn, known);
    byte_range tail = {is_empty(turn->own) ? start : turn->own.end, turn->all.end};
    int64_t last =
        find_end_token(m, index, token_at(m, tail.start), token_after(m, tail.end), known);
    mark(m, token_at(m, start), last >= 0 ? last + 1 : end_in_plain_text(m, index, tail));
}

/* ---- All of them ---- */

static bool is_untrained(const marker *m, int64_t index)
{
    return m->chat->messages.members->items[index].members->is_untrained;
}

/* Any other weight would silently count as 1. */
static void check_weights(const marker *m)
{
    const collection *messages = m->chat->messages.members;
    for (int64_t i = 0; i < messages->count; i++) {
        value weight = message_get(m->box, messages->items[i], "weight");
        bool is_one =
            (1 << weight.kind & KINDS_ABSENT) || value_equal(m->box, weight, int_value(1));
        if (!is_one && !is_untrained(m, i) &&
            message_has_role(m->box, messages->items[i], "assistant"))
            REJECT(m->box, "messages[%lld] has a \"weight\" that is neither 0 nor 1", (long long)i);
    }
}

static void mark_answers(marker *m)
{
    const collection *messages = m->chat->messages.members;
    const turn_bytes *turns = find_turns(m->box, m->text, messages->count);
    for (int64_t i = 0; i < messages->count; i++)
        if (message_has_role(m->box, messages->items[i], "assistant") && !is_untrained(m, i))
            mark_answer(m, i, &turns[i]);
}

static void mark_generation_block(marker *m, byte_range block)
{
    for (int64_t at = block.start; at < block.end; at++) {
        int64_t index = source_message(m->text.origins[at].source);
        if (index >= 0 && is_untrained(m, index))
            UNSUPPORTED(m->box,
                        "cannot leave out messages[%lld], whose \"weight\" is 0: it is not written "
                        "in its own pass of a loop over the messages",
                        (long long)index);
    }
    mark(m, token_at(m, block.start), token_after(m, block.end));
}

static void mark_generation_blocks(marker *m)
{
    for (int64_t at = 0, end = 0; at < m->text.size; at = end) {
        int32_t turn = m->text.origins[at].turn;
        while (end < m->text.size && m->text.origins[end].turn == turn)
            end++;
        if (turn == TURN_GENERATION)
            mark_generation_block(m, (byte_range){at, end});
    }
}

amp_list *encode_with_answers(sandbox *box, const conversation *chat, string text,
                              const amp_tokenizer *tokenizer)
{
    amp_tokenizer_info info;
    if (amp_tokenizer_get_info(tokenizer, &info, sizeof info) != AMP_OK)
        sandbox_escape(box);
    marker m = {.box = box, .chat = chat, .tokenizer = tokenizer, .eos = info.eos, .text = text};
    check_weights(&m);
    amp_list *encoded = tokenize(&m, text, &m.tokens);
    m.trained = sandbox_allocate(box, m.tokens.count, sizeof(bool));
    memset(m.trained, 0, (size_t)m.tokens.count * sizeof(bool));
    if (chat->parsed->has_generation)
        mark_generation_blocks(&m);
    else
        mark_answers(&m);
    amp_list *list = amp_list_new();
    amp_list_append(list, "tokens", amp_list_find(encoded, "tokens"));
    amp_list_append(list, "trained", amp_from_data(m.trained, &m.tokens.count, 1, AMP_BOOL, "cpu"));
    return list;
}
