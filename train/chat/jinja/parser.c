/* Recursive descent, with Jinja's precedence. */
#include "chat/jinja/builtins.h"
#include "chat/jinja/jinja.h"
#include "chat/jinja/lexer.h"
#include "chat/jinja/operators.h"

typedef struct parser {
    sandbox *box;
    const lexeme *next;
    bool in_loop, has_generation;
} parser;

static bool is_word(const lexeme *l, const char *text)
{
    return (l->kind == LEXEME_SYMBOL || l->kind == LEXEME_NAME) && string_is(l->text, text);
}

static const lexeme *advance(parser *p)
{
    p->box->line = p->next->line;
    return p->next->kind == LEXEME_END ? p->next : p->next++;
}

static bool take(parser *p, const char *text)
{
    return is_word(p->next, text) && advance(p);
}

static _Noreturn void unexpected(parser *p, const char *wanted)
{
    const lexeme *found = advance(p);
    const char *quote = found->kind == LEXEME_END ? "" : "'";
    REJECT(p->box, "expected %s, but found %s%.*s%s", wanted, quote, SHOWN(found->text), quote);
}

static void expect(parser *p, const char *text)
{
    if (!take(p, text))
        unexpected(p, text);
}

static string expect_name(parser *p)
{
    if (p->next->kind != LEXEME_NAME)
        unexpected(p, "a name");
    return advance(p)->text;
}

#define NODE(p, ...) NEW((p)->box, node, .line = (p)->box->line, .kind = __VA_ARGS__)

/* Puts `item` at the end of a list, and returns the new end. */
__attribute__((nonnull)) static node **link_node(node **end, node *item)
{
    *end = item;
    return &item->next;
}

/* Whether a bracketed list has another item. It takes the comma before that, or the `closer`. */
static bool has_item(parser *p, bool is_first, const char *closer)
{
    if (!is_first && !is_word(p->next, closer) && !take(p, ","))
        unexpected(p, closer);
    return !take(p, closer);
}

/* ---- Expressions ---- */

static node *parse_expression(parser *p);

/* One item; or with commas, a tuple. */
static node *parse_tuple(parser *p, node *(*parse_item)(parser *))
{
    node *first = parse_item(p);
    if (!is_word(p->next, ","))
        return first;
    node **end = &first->next;
    while (take(p, ",") && !is_word(p->next, ")") && !is_word(p->next, "}}") &&
           !is_word(p->next, "%}"))
        end = link_node(end, parse_item(p));
    return NODE(p, NODE_COLLECTION, .constant.kind = VALUE_TUPLE, .list = first);
}

static node *parse_collection(parser *p, value_kind kind, const char *closer)
{
    node *all = NODE(p, NODE_COLLECTION, .constant.kind = kind);
    for (node **end = &all->list; has_item(p, !all->list, closer);) {
        end = link_node(end, parse_expression(p));
        if (kind == VALUE_DICT) {
            expect(p, ":");
            end = link_node(end, parse_expression(p));
        }
    }
    return all;
}

static node *parse_literal(parser *p)
{
    value constant = advance(p)->literal;
    while (constant.kind == VALUE_STRING && p->next->kind == LEXEME_LITERAL &&
           p->next->literal.kind == VALUE_STRING)
        constant.text = string_concat(p->box, constant.text, advance(p)->literal.text);
    if (constant.kind == VALUE_STRING)
        constant.text.owner = NULL; /* a render must not extend what other threads read */
    return NODE(p, NODE_CONSTANT, .constant = constant);
}

static node *parse_name(parser *p)
{
    string name = expect_name(p);
    return NODE(p, NODE_NAME, .name = name);
}

static node *parse_primary(parser *p)
{
    if (p->next->kind == LEXEME_LITERAL)
        return parse_literal(p);
    if (take(p, "true") || take(p, "True"))
        return NODE(p, NODE_CONSTANT, .constant = bool_value(true));
    if (take(p, "false") || take(p, "False"))
        return NODE(p, NODE_CONSTANT, .constant = bool_value(false));
    if (take(p, "none") || take(p, "None"))
        return NODE(p, NODE_CONSTANT, .constant = none_value());
    if (is_word(p->next, "varargs") || is_word(p->next, "kwargs"))
        UNSUPPORTED(p->box, "'%.*s' is not supported", SHOWN(p->next->text));
    if (p->next->kind == LEXEME_NAME)
        return parse_name(p);
    if (take(p, "["))
        return parse_collection(p, VALUE_LIST, "]");
    if (take(p, "{"))
        return parse_collection(p, VALUE_DICT, "}");
    if (!take(p, "("))
        unexpected(p, "an expression");
    if (is_word(p->next, ")"))
        return parse_collection(p, VALUE_TUPLE, ")");
    node *inner = parse_tuple(p, parse_expression);
    expect(p, ")");
    return inner;
}

/* After the opening parenthesis. */
static node *parse_arguments(parser *p)
{
    node *first = NULL;
    string keyword = {0};
    for (node **end = &first; has_item(p, !first, ")");) {
        if (take(p, "*") || take(p, "**"))
            UNSUPPORTED(p->box, "unpacking arguments with * is not supported");
        if (p->next->kind == LEXEME_NAME && is_word(p->next + 1, "=")) {
            keyword = expect_name(p);
            advance(p);
        } else if (keyword.size > 0) {
            unexpected(p, "a keyword argument");
        }
        node *argument = parse_expression(p);
        argument->keyword = keyword;
        end = link_node(end, argument);
    }
    return first;
}

static node *parse_bound(parser *p)
{
    bool is_absent = is_word(p->next, ":") || is_word(p->next, "]");
    return is_absent ? NODE(p, NODE_CONSTANT, .constant = none_value()) : parse_expression(p);
}

static node *parse_subscript(parser *p, node *of)
{
    node *first = is_word(p->next, ":") ? parse_bound(p) : parse_expression(p);
    if (take(p, "]"))
        return NODE(p, NODE_ITEM, .a = of, .b = first);
    if (!take(p, ":"))
        unexpected(p, "]");
    first->next = parse_bound(p);
    take(p, ":");
    first->next->next = parse_bound(p);
    expect(p, "]");
    return NODE(p, NODE_SLICE, .a = of, .list = first);
}

static node *parse_attribute(parser *p, node *of)
{
    if (p->next->literal.kind == VALUE_INT) {
        node *index = parse_literal(p);
        return NODE(p, NODE_ITEM, .a = of, .b = index);
    }
    string name = expect_name(p);
    return NODE(p, NODE_ATTRIBUTE, .a = of, .name = name);
}

static node *parse_postfix(parser *p, node *left)
{
    for (;;) {
        if (take(p, ".")) {
            left = parse_attribute(p, left);
        } else if (take(p, "[")) {
            left = parse_subscript(p, left);
        } else if (take(p, "(")) {
            left = NODE(p, NODE_CALL, .a = left);
            left->list = parse_arguments(p);
        } else {
            return left;
        }
    }
}

static node *parse_filter(parser *p, node *input)
{
    const builtin *row = jinja_filter(p->box, expect_name(p));
    node *filter = NODE(p, NODE_APPLY, .a = input, .builtin = row);
    if (take(p, "("))
        filter->list = parse_arguments(p);
    return filter;
}

/* As in `x is divisibleby 3`. */
static bool starts_bare_argument(const lexeme *l)
{
    if (l->kind == LEXEME_NAME)
        return !is_word(l, "else") && !is_word(l, "or") && !is_word(l, "and");
    return l->kind == LEXEME_LITERAL || is_word(l, "[") || is_word(l, "{");
}

static node *parse_test(parser *p, node *input)
{
    bool is_negated = take(p, "not");
    const builtin *row = jinja_test(p->box, expect_name(p));
    node *test = NODE(p, NODE_APPLY, .a = input, .builtin = row);
    if (take(p, "("))
        test->list = parse_arguments(p);
    else if (starts_bare_argument(p->next))
        test->list = parse_postfix(p, parse_primary(p));
    return is_negated ? NODE(p, NODE_NOT, .a = test) : test;
}

/* A sign binds more tightly than a filter. */
static node *parse_signed(parser *p)
{
    if (!is_word(p->next, "-") && !is_word(p->next, "+"))
        return parse_postfix(p, parse_primary(p));
    const builtin *row = is_word(advance(p), "-") ? &jinja_negative : &jinja_positive;
    sandbox_enter(p->box);
    node *operand = parse_signed(p);
    sandbox_leave(p->box);
    return NODE(p, NODE_APPLY, .a = operand, .builtin = row);
}

static node *parse_filtered(parser *p)
{
    node *left = parse_signed(p);
    for (;;) {
        if (take(p, "|"))
            left = parse_filter(p, left);
        else if (take(p, "is"))
            left = parse_test(p, left);
        else
            return left;
    }
}

static const binary_operator *take_operator(parser *p, int precedence)
{
    bool is_not_in = is_word(p->next, "not") && is_word(p->next + 1, "in");
    if (p->next->kind != LEXEME_SYMBOL && p->next->kind != LEXEME_NAME)
        return NULL;
    const binary_operator *found = jinja_operator(is_not_in ? string_of("not in") : p->next->text);
    if (!found || found->precedence != precedence)
        return NULL;
    p->next += is_not_in;
    advance(p);
    return found;
}

static node *parse_binary(parser *p, int precedence)
{
    if (precedence > PRECEDENCE_POWER)
        return parse_filtered(p);
    node *left = parse_binary(p, precedence + 1);
    for (const binary_operator *found; (found = take_operator(p, precedence));) {
        left = NODE(p, NODE_BINARY, .a = left, .operation = found);
        left->b = parse_binary(p, precedence + 1);
    }
    return left;
}

static node *parse_comparison(parser *p)
{
    node *left = parse_binary(p, PRECEDENCE_SUM), *chain = NULL, **end = &chain;
    for (const binary_operator *found; (found = take_operator(p, PRECEDENCE_COMPARISON));) {
        node *right = parse_binary(p, PRECEDENCE_SUM);
        end = link_node(end, NODE(p, NODE_BINARY, .b = right, .operation = found));
    }
    return chain ? NODE(p, NODE_COMPARISON, .a = left, .list = chain) : left;
}

static node *parse_not(parser *p)
{
    sandbox_enter(p->box);
    node *result = NULL;
    if (take(p, "not")) {
        result = NODE(p, NODE_NOT);
        result->a = parse_not(p);
    } else {
        result = parse_comparison(p);
    }
    sandbox_leave(p->box);
    return result;
}

static node *parse_logical(parser *p, const char *word, node_kind kind,
                           node *(*parse_operand)(parser *))
{
    node *left = parse_operand(p);
    while (take(p, word)) {
        left = NODE(p, kind, .a = left);
        left->b = parse_operand(p);
    }
    return left;
}

static node *parse_and(parser *p)
{
    return parse_logical(p, "and", NODE_AND, parse_not);
}

static node *parse_or(parser *p)
{
    return parse_logical(p, "or", NODE_OR, parse_and);
}

static node *parse_expression(parser *p)
{
    sandbox_enter(p->box);
    node *left = parse_or(p);
    while (take(p, "if")) {
        left = NODE(p, NODE_CONDITIONAL, .b = left);
        left->a = parse_or(p);
        left->c = take(p, "else") ? parse_expression(p) : NULL;
    }
    sandbox_leave(p->box);
    return left;
}

/* ---- Statements. Each starts after its tag's name, and stops before its last "%}". ---- */

static node *parse_statements(parser *p);

/* From the "%}" before a body to the "{%" after it. */
static node *parse_body(parser *p)
{
    expect(p, "%}");
    sandbox_enter(p->box);
    node *body = parse_statements(p);
    sandbox_leave(p->box);
    take(p, "{%");
    return body;
}

static node *parse_loop_body(parser *p, bool in_loop)
{
    bool outer = p->in_loop;
    p->in_loop = in_loop;
    node *body = parse_body(p);
    p->in_loop = outer;
    return body;
}

static node *parse_if(parser *p)
{
    node *first = NULL, **end = &first;
    do {
        node *branch = *end = NODE(p, NODE_IF);
        branch->a = parse_tuple(p, parse_or);
        branch->list = parse_body(p);
        end = &branch->b;
    } while (take(p, "elif"));
    if (take(p, "else")) {
        *end = NODE(p, NODE_IF);
        (*end)->list = parse_body(p);
    }
    expect(p, "endif");
    return first;
}

static node *parse_target(parser *p)
{
    if (!take(p, "("))
        return parse_name(p);
    sandbox_enter(p->box);
    node *inner = parse_tuple(p, parse_target);
    sandbox_leave(p->box);
    expect(p, ")");
    return inner;
}

static node *parse_for(parser *p)
{
    node *loop = NODE(p, NODE_FOR);
    loop->a = parse_tuple(p, parse_target);
    expect(p, "in");
    loop->b = parse_tuple(p, parse_or);
    loop->c = take(p, "if") ? parse_expression(p) : NULL;
    if (take(p, "recursive"))
        UNSUPPORTED(p->box, "a recursive loop is not supported");
    loop->list = parse_loop_body(p, true);
    loop->otherwise = take(p, "else") ? parse_body(p) : NULL;
    expect(p, "endfor");
    return loop;
}

/* A body's output, through the filters before it. */
static node *parse_capture(parser *p, bool has_filter, const char *end_tag)
{
    node *capture = NODE(p, NODE_CAPTURE), *result = capture;
    for (; has_filter; has_filter = take(p, "|"))
        result = parse_filter(p, result);
    capture->list = parse_loop_body(p, false);
    expect(p, end_tag);
    return result;
}

static node *parse_set(parser *p)
{
    node *set = NODE(p, NODE_SET);
    set->a = parse_tuple(p, parse_target);
    if (set->a->kind == NODE_NAME && take(p, ".")) {
        set->a = NODE(p, NODE_ATTRIBUTE, .a = set->a);
        set->a->name = expect_name(p);
    }
    set->b =
        take(p, "=") ? parse_tuple(p, parse_expression) : parse_capture(p, take(p, "|"), "endset");
    return set;
}

static node *parse_filter_block(parser *p)
{
    node *output = NODE(p, NODE_OUTPUT);
    output->a = parse_capture(p, true, "endfilter");
    return output;
}

static node *parse_macro(parser *p)
{
    node *macro = NODE(p, NODE_MACRO);
    macro->name = expect_name(p);
    expect(p, "(");
    for (node **end = &macro->a; has_item(p, !macro->a, ")");) {
        node *parameter = parse_name(p);
        parameter->a = take(p, "=") ? parse_expression(p) : NULL;
        end = link_node(end, parameter);
    }
    macro->list = parse_loop_body(p, false);
    expect(p, "endmacro");
    return macro;
}

static node *parse_jump(parser *p)
{
    const lexeme *name = p->next - 1;
    if (!p->in_loop)
        REJECT(p->box, "'%.*s' is not directly in a loop", SHOWN(name->text));
    return NODE(p, is_word(name, "break") ? NODE_BREAK : NODE_CONTINUE);
}

static node *parse_generation(parser *p)
{
    node *generation = NODE(p, NODE_GENERATION);
    generation->list = parse_loop_body(p, false);
    expect(p, "endgeneration");
    p->has_generation = true;
    return generation;
}

static node *parse_tag(parser *p)
{
    static const struct {
        const char *name;
        node *(*parse)(parser *p);
    } tags[] = {
        {"if", parse_if},
        {"for", parse_for},
        {"set", parse_set},
        {"macro", parse_macro},
        {"break", parse_jump},
        {"continue", parse_jump},
        {"filter", parse_filter_block},
        {"generation", parse_generation},
    };
    string name = expect_name(p);
    for (int i = 0; i < COUNT_OF(tags); i++)
        if (string_is(name, tags[i].name))
            return tags[i].parse(p);
    UNSUPPORTED(p->box, "the tag '%.*s' is not supported", SHOWN(name));
}

static bool ends_body(const lexeme *l)
{
    return l->kind == LEXEME_END ||
           (is_word(l, "{%") && (string_has_at(l[1].text, 0, string_of("end")) ||
                                 is_word(l + 1, "else") || is_word(l + 1, "elif")));
}

static node *parse_statements(parser *p)
{
    node *first = NULL, **end = &first;
    while (!ends_body(p->next)) {
        node *statement = NULL;
        if (take(p, "{%")) {
            statement = parse_tag(p);
            expect(p, "%}");
        } else if (take(p, "{{")) {
            statement = NODE(p, NODE_OUTPUT);
            statement->a = parse_tuple(p, parse_expression);
            expect(p, "}}");
        } else {
            value data = advance(p)->literal;
            statement = NODE(p, NODE_OUTPUT);
            statement->a = NODE(p, NODE_CONSTANT, .constant = data);
        }
        end = link_node(end, statement);
    }
    return first;
}

jinja_template jinja_parse(sandbox *box, string source)
{
    parser p = {.box = box, .next = jinja_lex(box, source)};
    const node *body = parse_statements(&p);
    if (take(&p, "{%"))
        REJECT(box, "'%.*s' has no tag to end", SHOWN(p.next->text));
    box->line = 0;
    return (jinja_template){body, p.has_generation};
}
