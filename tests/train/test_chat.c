/* Chat templates. tests/python/test_chat.py holds their text to transformers'. */
#include "small_tokenizer.h"
#include "support/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define USER(text) "{\"role\":\"user\",\"content\":\"" text "\"}"
#define ASSISTANT(text) "{\"role\":\"assistant\",\"content\":\"" text "\"}"
#define EXCHANGE "[" USER("q") "," ASSISTANT("x") "]"
#define EACH(body) "{% for m in messages %}" body "{% endfor %}"
#define PROMPT "{% if add_generation_prompt %}[assistant]{% endif %}"

/* Each test runs in a scope of its own. */
static amp_scope scope;
static amp_tokenizer *tokenizer;

static int begin(void **state __attribute__((unused)))
{
    scope = amp_scope_begin();
    tokenizer = small_tokenizer();
    return tokenizer == NULL;
}

static int end(void **state __attribute__((unused)))
{
    return amp_scope_end(scope) != AMP_OK;
}

static amp_text *render(const char *source, const char *messages)
{
    return amp_chat_render(amp_chat_template_new(tokenizer, source), messages, NULL);
}

static amp_list *encode(const char *source, const char *messages)
{
    return amp_chat_encode(amp_chat_template_new(tokenizer, source), messages, NULL);
}

/* The text of the trained tokens. */
static const char *answers(const char *source, const char *messages)
{
    amp_list *list = encode(source, messages);
    assert_ok(amp_error_code());
    const int64_t *tokens = amp_tensor_data(amp_list_find(list, "tokens"));
    const bool *trained = amp_tensor_data(amp_list_find(list, "trained"));
    int64_t all = amp_tensor_numel(amp_list_find(list, "trained")), count = 0;
    int64_t *kept = calloc((size_t)all + 1, sizeof *kept);
    for (int64_t i = 0; i < all; i++)
        if (trained[i])
            kept[count++] = tokens[i];
    amp_text *text = amp_tokenizer_decode(tokenizer, kept, count, false);
    free(kept);
    return amp_text_data(text);
}

/* `middle` so many times between the others. The caller frees it. */
static char *repeated(const char *first, const char *middle, int times, const char *last)
{
    char *text = malloc(strlen(first) + strlen(middle) * (size_t)times + strlen(last) + 1);
    assert_non_null(text);
    char *at = stpcpy(text, first);
    for (int i = 0; i < times; i++)
        at = stpcpy(at, middle);
    stpcpy(at, last);
    return text;
}

TEST(the_tokenizers_template_takes_options)
{
    amp_chat_options options;
    amp_chat_options_init(&options, sizeof options);
    options.add_generation_prompt = true;
    options.variables = "{\"tools\":[{\"b\":1.0,\"a\":null}]}";
    amp_chat_template *chat = amp_chat_template_new(tokenizer, NULL);
    assert_string_equal(amp_text_data(amp_chat_render(chat, "[" USER("{{ 1 }}") "]", &options)),
                        "[{\"b\": 1.0, \"a\": null}][user]{{ 1 }}</s>[assistant]");
    options.variables = "{\"messages\":[]}";
    assert_fails_null(amp_chat_render(chat, EXCHANGE, &options), AMP_ERR_ARGUMENT, "\"messages\"");
    options.variables = "[]";
    assert_fails_null(amp_chat_render(chat, EXCHANGE, &options), AMP_ERR_FORMAT, "variables");
    assert_fails_null(amp_chat_encode(chat, NULL, NULL), AMP_ERR_ARGUMENT, "messages");
    assert_fails_null(amp_chat_encode(NULL, EXCHANGE, NULL), AMP_ERR_ARGUMENT, "chat");
    assert_fails_null(
        amp_chat_template_new(amp_tokenizer_new(amp_tokenizer_json(tokenizer), NULL), NULL),
        AMP_ERR_STATE, "no chat template");
}

TEST(the_language_renders)
{
    static const char *const cases[][2] = {
        {"{{ [1e16, 0.5, 'é\\n', (none,), {'a': true}] }}",
         "[1e+16, 0.5, 'é\\n', (None,), {'a': True}]"},
        {"{{ {'b': ['😀'], 'a': {}} | tojson(true, 1, sort_keys=true) }}",
         "{\n \"a\": {},\n \"b\": [\n  \"\\ud83d\\ude00\"\n ]\n}"},
        {"{{ ' é ß '.upper().rsplit() | join('+') }}{{ 'aéb'[::-1][1:] }}", "É+SSéa"},
        {"{{ [3, 1, 2] | sort | reject('even') | map('string') | list }}", "['1', '3']"},
        {"  {% for i in range(9) if i is odd %}\n{{ i }}{{ ',' if not loop.last }}{% endfor %}\n",
         "1,3,5,7"},
        {"{% macro m(n) %}{{ n }}{{ m(n - 1) if n }}{% endmacro %}{{ m(n=2) }}", "210"},
        {"{% set a = 'x' ~ 1 %}{% set b = a + 'y' %}{{ a + 'z' }}{{ b }}", "x1zx1y"},
        {"{{ '{}%s'.format(-7 // 2) % bos_token }}", "-4<s>"},
        {"", ""},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        amp_text *text = render(cases[i][0], EXCHANGE);
        assert_ok(amp_error_code());
        assert_string_equal(amp_text_data(text), cases[i][1]);
    }
}

typedef struct refusal {
    const char *input, *message;
} refusal;

static void refuse_templates(const refusal *cases, int count, amp_status code)
{
    for (int i = 0; i < count; i++)
        assert_fails_null(render(cases[i].input, EXCHANGE), code, cases[i].message);
}

TEST(faults_name_their_line)
{
    static const refusal cases[] = {
        {"\n\n{{ 1 + }}", "line 3: expected an expression, but found '}}'"},
        {"{% if x %}", "expected endif, but found the end"},
        {"{% endfor %}", "'endfor' has no tag to end"},
        {"{{ 'a }}", "a string is not closed"},
        {"{# a", "a comment is not closed"},
        {"{% break %}", "not directly in a loop"},
        {"a\n\xff", "line 2: it is not valid UTF-8"},
        {"{{ '\\ud800' }}", "no character"},
        {"\r\n{{ raise_exception('No ' ~ 1) }}", "line 2: No 1"},
        {"{{ a.b }}", "'a' is undefined"},
        {"{{ 'a' + messages }}", "+ cannot take a string and a list"},
        {"{{ 1 % 0 }}", "division by zero"},
        {"{% set messages.a = 1 %}", "set cannot take a list"},
    };
    refuse_templates(cases, LENGTH(cases), AMP_ERR_FORMAT);
}

TEST(the_rest_of_jinja_is_refused_by_name)
{
    static const refusal cases[] = {
        {"{% include 'a' %}", "the tag 'include'"},
        {"{{ 1 | wordwrap }}", "the filter 'wordwrap'"},
        {"{{ 1 is escaped }}", "the test 'escaped'"},
        {"{{ messages.append(1) }}", "the method 'append' of a list"},
        {"{{ lipsum() }}", "the function 'lipsum'"},
        {"{% for a in b recursive %}{% endfor %}", "recursive"},
        {"{{ '%5s' % 1 }}", "formats other than"},
        {"{{ 2 ** 64 }}", "64 bits"},
        {"{{ strftime_now('%99Y') }}", "%9"},
    };
    refuse_templates(cases, LENGTH(cases), AMP_ERR_UNSUPPORTED);
}

#define TIMES(count, body) "{% for i in range(" #count ") %}" body "{% endfor %}"
#define GROWN(count, start, next)                                                                  \
    "{% set n = namespace(a=" start ", b=" start                                                   \
    ") %}" TIMES(count, "{% set n.a = " next " %}{% set n.b = [n.b, n.b] %}")

TEST(templates_are_bounded)
{
    static const refusal cases[] = {
        {"{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
         "too many steps"},
        {"{{ '' * 999999999999 }}", "too many steps"},
        {GROWN(60, "1", "[n.a, n.a]") "{{ n.a == n.b }}", "too many steps"},
        {GROWN(9999, "1", "[n.a]") "{{ n.a }}", "nests too deeply"},
        {"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "nests too deeply"},
        {GROWN(60, "'a'", "n.a + n.a"), "too much text"},
        {TIMES(9999, "{{ 'abcd' * 64 }}"), "too much text"},
        {"{{ [1] * 999999999999 }}", "too much memory"},
        {"{{ range(999999999999) }}", "more than 100000"},
    };
    refuse_templates(cases, LENGTH(cases), AMP_ERR_FORMAT);

    /* A start, and what is repeated before and after an operand. */
    static const char *const deep[][3] = {
        {"{{ ", "(", ")"},
        {"{{ ", "a[", "]"},
        {"{{ a", " is eq [a", "]"},
        {"{% for ", "(", ")"},
        {"{{ ", "-", ""},
        {"{{ ", "not ", ""},
        {"{{ ", "1 + ", ""},
        {"{{ ", "1 if 0 else ", ""},
        {"{{ 1 }}", "{% if 1 %}", ""},
    };
    for (int i = 0; i < LENGTH(deep); i++) {
        char *opened = repeated(deep[i][0], deep[i][1], 2000, " 1");
        char *source = repeated(opened, deep[i][2], 2000, deep[i][0][1] == '%' ? " %}" : " }}");
        assert_fails_null(render(source, EXCHANGE), AMP_ERR_FORMAT, "nests too deeply");
        free(opened);
        free(source);
    }
}

TEST(bad_messages_are_named)
{
    static const refusal cases[] = {
        {"[", "not valid JSON"},
        {"{}", "not a list"},
        {"[]", "no messages"},
        {"[" USER("a") ",1]", "messages[1] is not an object"},
        {"[" USER("a") ",{\"content\":\"a\"}]", "messages[1] has no \"role\""},
        {"[{\"role\":1,\"content\":\"a\"}]", "messages[0] has a \"role\" that is not a string"},
        {"[{\"role\":\"user\"}]", "messages[0] has no \"content\""},
        {"[{\"role\":\"user\",\"content\":null}]", "messages[0] has no \"content\""},
        {"[{\"role\":\"user\",\"content\":4}]", "neither a string nor a list"},
        {"[{\"role\":\"user\",\"content\":[{\"type\":\"image\"}]}]", "a part with no \"text\""},
        {"[{\"role\":\"user\",\"content\":[{\"text\":\"a\"}]}]", "needs a string"},
        {"[{\"role\":\"assistant\",\"tool_calls\":[{\"id\":\"a\"}]}]",
         "messages[0] has tool calls"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        assert_fails_null(encode(NULL, cases[i].input), AMP_ERR_FORMAT, cases[i].message);
}

TEST(only_answers_are_trained)
{
    const char *messages = "[" USER("x") "," ASSISTANT(" x ") "," USER("") "," ASSISTANT(
        "") "," USER("[assistant]") "]";
    assert_string_equal(answers(NULL, messages), " x </s></s>");
    assert_string_equal(answers(NULL, "[" ASSISTANT("x</s>y") "]"), "x</s> y</s>");
    assert_string_equal(answers(NULL, "[" USER("x") "]"), "");
    assert_string_equal(
        answers(EACH("[{{ m.role }}]{{ m.content | trim | upper }}</s>\n"), messages), "X</s></s>");
    assert_string_equal(answers(EACH("{{ m.role }}:{{ m.content }}\n\n"), EXCHANGE), "x\n");
    assert_string_equal(
        answers(EACH("{% generation %}{{ m.role[0] }}{% endgeneration %}{{ m.content }}"),
                "[" USER("q") "]"),
        " u");
    assert_string_equal(
        answers(EACH("[{{ m.role }}]{{ m.content | join('', 'text') }}</s>") PROMPT,
                "[{\"role\":\"assistant\",\"content\":[{\"text\":\"x\"},{\"text\":\"y\"}]}]"),
        "xy</s>");
}

#define WEIGHED(text, weight)                                                                      \
    "{\"role\":\"assistant\",\"content\":\"" text "\",\"weight\":" weight "}"
#define GENERATED(text) "{% generation %}" text "{% endgeneration %}"

TEST(an_answer_of_weight_zero_is_not_trained)
{
    static const char *const sources[] = {
        NULL,
        EACH("[a]" GENERATED("{{ m.content }}") GENERATED("</s>")),
        "{% for i in range(messages | length) %}{% set m = messages[i] %}"
        "[a]" GENERATED("{{ m.content }}</s>") "{% endfor %}",
    };
    const char *messages = "[" WEIGHED("p", "0") "," WEIGHED("x", "1") "," WEIGHED(
        "q", "0.0") "," WEIGHED("r", "false") "," WEIGHED("y", "null") "]";
    for (int i = 0; i < LENGTH(sources); i++)
        assert_string_equal(answers(sources[i], messages), "x</s>y</s>");
    assert_fails_null(encode(GENERATED("{{ messages[0].content }}"), messages), AMP_ERR_UNSUPPORTED,
                      "cannot leave out messages[0]");
    assert_fails_null(encode(NULL, "[" WEIGHED("x", "0.5") "]"), AMP_ERR_FORMAT, "neither 0 nor 1");
    assert_fails_null(encode(NULL, "[" WEIGHED("x", "\"0\"") "]"), AMP_ERR_FORMAT,
                      "neither 0 nor 1");
}

TEST(unclear_answers_are_refused)
{
    static const refusal cases[] = {
        {"{{ messages | join('</s>', 'content') }}", "its own pass of a loop"},
        {EACH("{{ m.content }}</s>") "-" EACH("{{ m.content }}</s>"), "more than once"},
        {EACH("{{ messages[0].content }}{{ m.content }}</s>"), "another message"},
        {EACH("{{ m.content if m.role == 'user' }}"), "left out"},
        {EACH("{{ m.role }}</s>"), "a plain answer in its place"},
        {EACH("{{ loop.revindex }}{{ m.content }}</s>"), "does not start as"},
        {EACH("{{ m.content }}\nuser:"), "more lines follow"},
        {EACH("{{ m.content }}") "<s>", "no token in its turn ends it"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        assert_fails_null(encode(cases[i].input, EXCHANGE), AMP_ERR_UNSUPPORTED, cases[i].message);
}

/* The limit on steps is linear in the input, so anything quadratic would pass it. */
TEST(long_conversations_cost_linear_work)
{
    enum { EXCHANGES = 3000 };
    char *messages = repeated("[", USER("q") "," ASSISTANT("x") ",", EXCHANGES, USER("q") "]");
    char *expected = repeated("", "x</s>", EXCHANGES, "");
    const char *gathers = "{% set n = namespace(a='') %}" EACH(
        "{% set n.a = n.a + '[' + m.role + ']' + m.content + '</s>' %}") "{{ n.a }}" PROMPT;
    assert_string_equal(answers(NULL, messages), expected);
    assert_string_equal(answers(gathers, messages), expected);
    free(messages);
    free(expected);
}

static void *render_often(void *chat)
{
    bool is_right = true;
    for (int i = 0; i < 200; i++) {
        amp_scope own = amp_scope_begin();
        amp_text *text = amp_chat_render(chat, EXCHANGE, NULL);
        is_right &= text && strcmp(amp_text_data(text), "abq<s>abx<s>") == 0;
        amp_scope_end(own);
    }
    return is_right ? chat : NULL;
}

TEST(threads_share_a_template)
{
    amp_chat_template *chat =
        amp_chat_template_new(tokenizer, EACH("{{ 'a' 'b' + m.content + bos_token }}"));
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, render_often, chat), 0);
    assert_non_null(render_often(chat));
    pthread_join(thread, &result);
    assert_non_null(result);
}

#define SCOPED(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(the_tokenizers_template_takes_options),
        SCOPED(the_language_renders),
        SCOPED(faults_name_their_line),
        SCOPED(the_rest_of_jinja_is_refused_by_name),
        SCOPED(templates_are_bounded),
        SCOPED(bad_messages_are_named),
        SCOPED(only_answers_are_trained),
        SCOPED(an_answer_of_weight_zero_is_not_trained),
        SCOPED(unclear_answers_are_refused),
        SCOPED(long_conversations_cost_linear_work),
        SCOPED(threads_share_a_template),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
