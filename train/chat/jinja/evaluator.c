/* Walks the tree. Each kind of node is a row of `expressions` or of `statements`. */
#include "chat/jinja/builtins.h"
#include "chat/jinja/jinja.h"
#include "chat/jinja/operators.h"

/* The variables of the template, or of a loop's body, a macro or a block. `if` has no frame. */
typedef struct frame {
    value variables;
    struct frame *outer;
} frame;

typedef struct loop_state {
    const node *statement;
    frame *filter_frame;
    collection source;
    int64_t tested; /* the items of `source` that the loop's condition has seen */
    value passed;   /* a list of those that it let through */
    int64_t index;
} loop_state;

typedef struct evaluator {
    sandbox *box;
    frame *frame;
    string_builder *out;
    bool follows_turns;
    const value *item; /* that the innermost loop is at, or NULL */
} evaluator;

typedef enum flow { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE } flow;

static value evaluate(evaluator *e, const node *n);
static flow execute(evaluator *e, const node *first);

static frame *new_frame(sandbox *box, frame *outer)
{
    return NEW(box, frame, collection_value(box, VALUE_DICT), outer);
}

static void assign(evaluator *e, const node *target, value v)
{
    if (target->kind == NODE_NAME) {
        dict_set(e->box, e->frame->variables, string_value(target->name), v);
    } else if (target->kind == NODE_ATTRIBUTE) {
        value of = value_require(e->box, evaluate(e, target->a), KIND(NAMESPACE), "set");
        dict_set(e->box, of, string_value(target->name), v);
    } else {
        collection parts = value_iterate(e->box, v);
        const node *each = target->list;
        int64_t i = 0;
        for (; each && i < parts.count; each = each->next)
            assign(e, each, parts.items[i++]);
        if (each || i < parts.count)
            REJECT(e->box, "the names and the values to unpack differ in number");
    }
}

/* The output of `body`, run in `inner`. */
static value capture(const evaluator *e, frame *inner, const node *body)
{
    string_builder out = {0};
    evaluator nested = *e;
    nested.frame = inner;
    nested.out = &out;
    execute(&nested, body);
    return string_value(string_built(&out));
}

/* ---- The `loop` variable ---- */

/* Item `index`, or NULL. The condition is tested no earlier than Jinja tests it, since the body
 * may change what it reads. */
static const value *loop_item(const evaluator *e, loop_state *loop, int64_t index)
{
    if (!loop->statement->c)
        return index >= 0 && index < loop->source.count ? &loop->source.items[index] : NULL;
    evaluator nested = *e;
    nested.frame = loop->filter_frame;
    while (loop->passed.members->count <= index && loop->tested < loop->source.count) {
        value item = loop->source.items[loop->tested++];
        assign(&nested, loop->statement->a, item);
        if (value_is_true(evaluate(&nested, loop->statement->c)))
            value_push(e->box, loop->passed, item);
    }
    const collection *passed = loop->passed.members;
    return index >= 0 && index < passed->count ? &passed->items[index] : NULL;
}

static int64_t loop_length(const evaluator *e, loop_state *loop)
{
    loop_item(e, loop, INT64_MAX);
    return loop->statement->c ? loop->passed.members->count : loop->source.count;
}

static value cycle(const builtin_call *c)
{
    return c->rest.positional.items[c->self.loop->index % c->rest.positional.count];
}

static value loop_attribute(const evaluator *e, value of, string name)
{
    static const builtin cycle_row = {"cycle", cycle, "*", 1, 0};
    int64_t i = of.loop->index;
    if (string_is(name, "index0") || string_is(name, "index"))
        return int_value(i + string_is(name, "index"));
    if (string_is(name, "first"))
        return bool_value(i == 0);
    if (string_is(name, "last"))
        return bool_value(!loop_item(e, of.loop, i + 1));
    if (string_is(name, "length"))
        return int_value(loop_length(e, of.loop));
    if (string_is(name, "revindex0") || string_is(name, "revindex"))
        return int_value(loop_length(e, of.loop) - i - string_is(name, "revindex0"));
    if (string_is(name, "depth0") || string_is(name, "depth"))
        return int_value(string_is(name, "depth"));
    if (string_is(name, "cycle"))
        return (value){.kind = VALUE_BUILTIN,
                       .builtin = {&cycle_row, sandbox_copy(e->box, &of, sizeof of)}};
    const value *item = NULL;
    if (string_is(name, "previtem") || string_is(name, "nextitem"))
        item = loop_item(e, of.loop, string_is(name, "previtem") ? i - 1 : i + 1);
    return item ? *item : undefined_value(name);
}

/* ---- Expressions ---- */

static value evaluate_constant(evaluator *e, const node *n)
{
    (void)e;
    return n->constant;
}

static value evaluate_name(evaluator *e, const node *n)
{
    for (const frame *f = e->frame; f; f = f->outer) {
        const value *found = dict_find(e->box, f->variables, string_value(n->name));
        if (found)
            return *found;
        spend_steps(e->box, 1);
    }
    const builtin *row = jinja_function(n->name);
    return row ? (value){.kind = VALUE_BUILTIN, .builtin = {row, NULL}} : undefined_value(n->name);
}

static value evaluate_collection(evaluator *e, const node *n)
{
    value all = collection_value(e->box, n->constant.kind);
    for (const node *each = n->list; each; each = each->next) {
        value v = evaluate(e, each);
        if (all.kind == VALUE_DICT) {
            each = each->next;
            dict_set(e->box, all, v, evaluate(e, each));
        } else {
            value_push(e->box, all, v);
        }
    }
    return all;
}

static value attribute_of(const evaluator *e, value of, string name)
{
    return of.kind == VALUE_LOOP ? loop_attribute(e, of, name) : value_attribute(e->box, of, name);
}

static value evaluate_attribute(evaluator *e, const node *n)
{
    return attribute_of(e, evaluate(e, n->a), n->name);
}

/* The outermost loop that is at a message decides whose turn it is. */
static void enter_turn(const evaluator *e, value item)
{
    if (e->box->turn != 0 || item.kind != VALUE_DICT)
        return;
    if (e->follows_turns)
        e->box->turn = item.members->turn;
    else if (item.members->is_untrained)
        e->box->turn = TURN_UNTRAINED;
}

static value evaluate_item(evaluator *e, const node *n)
{
    value of = evaluate(e, n->a), key = evaluate(e, n->b);
    if (of.kind == VALUE_LOOP && key.kind == VALUE_STRING)
        return loop_attribute(e, of, key.text);
    value item = value_item(e->box, of, key);
    /* A loop over indices is at a message once it has looked that up. */
    if (e->item && e->item->kind == VALUE_INT && value_equal(e->box, *e->item, key))
        enter_turn(e, item);
    return item;
}

static value evaluate_slice(evaluator *e, const node *n)
{
    value of = evaluate(e, n->a), bounds[3];
    const node *bound = n->list;
    for (int i = 0; i < 3; i++, bound = bound->next)
        bounds[i] = evaluate(e, bound);
    return value_slice(e->box, of, bounds);
}

static call_arguments evaluate_arguments(evaluator *e, const node *first)
{
    call_arguments all = {0};
    value positional = {.kind = VALUE_LIST, .members = &all.positional};
    value keywords = {.kind = VALUE_DICT, .members = &all.keywords};
    for (const node *each = first; each; each = each->next) {
        if (each->keyword.size > 0)
            dict_set(e->box, keywords, string_value(each->keyword), evaluate(e, each));
        else
            value_push(e->box, positional, evaluate(e, each));
    }
    return all;
}

static value call_macro(const evaluator *e, value macro, call_arguments arguments)
{
    const node *definition = macro.macro.definition;
    evaluator nested = *e;
    nested.frame = new_frame(e->box, macro.macro.closure);
    value keywords = {.kind = VALUE_DICT, .members = &arguments.keywords};
    int64_t index = 0, used = 0;
    for (const node *each = definition->a; each; each = each->next, index++) {
        const value *given = index < arguments.positional.count
                                 ? &arguments.positional.items[index]
                                 : dict_find(e->box, keywords, string_value(each->name));
        used += given != NULL;
        if (given)
            assign(&nested, each, *given);
        else
            assign(&nested, each,
                   each->a ? evaluate(&nested, each->a) : undefined_value(each->name));
    }
    if (used < arguments.positional.count + arguments.keywords.count)
        REJECT(e->box, "the macro '%.*s' is given an argument that it lacks",
               SHOWN(definition->name));
    return capture(e, nested.frame, definition->list);
}

static value evaluate_callee(evaluator *e, const node *n)
{
    if (n->kind != NODE_ATTRIBUTE) {
        value callee = evaluate(e, n);
        if (callee.kind == VALUE_UNDEFINED)
            UNSUPPORTED(e->box, "the function '%.*s' is not supported", SHOWN(callee.text));
        return callee;
    }
    value of = evaluate(e, n->a), callee = attribute_of(e, of, n->name);
    if (callee.kind == VALUE_UNDEFINED)
        UNSUPPORTED(e->box, "the method '%.*s' of %s is not supported", SHOWN(n->name),
                    value_kind_name(of));
    return callee;
}

static value evaluate_call(evaluator *e, const node *n)
{
    value callee =
        value_require(e->box, evaluate_callee(e, n->a), KIND(MACRO) | KIND(BUILTIN), "a call");
    call_arguments arguments = evaluate_arguments(e, n->list);
    if (callee.kind == VALUE_MACRO)
        return call_macro(e, callee, arguments);
    return builtin_run(e->box, callee.builtin.row,
                       callee.builtin.self ? *callee.builtin.self : none_value(), arguments);
}

static value evaluate_apply(evaluator *e, const node *n)
{
    value input = evaluate(e, n->a);
    return builtin_run(e->box, n->builtin, input, evaluate_arguments(e, n->list));
}

static value evaluate_not(evaluator *e, const node *n)
{
    return bool_value(!value_is_true(evaluate(e, n->a)));
}

static value evaluate_logical(evaluator *e, const node *n)
{
    value left = evaluate(e, n->a);
    return value_is_true(left) == (n->kind == NODE_OR) ? left : evaluate(e, n->b);
}

static value evaluate_binary(evaluator *e, const node *n)
{
    value left = evaluate(e, n->a);
    return n->operation->apply(e->box, left, evaluate(e, n->b));
}

static value evaluate_comparison(evaluator *e, const node *n)
{
    value left = evaluate(e, n->a);
    for (const node *link = n->list; link; link = link->next) {
        value right = evaluate(e, link->b);
        if (!value_is_true(link->operation->apply(e->box, left, right)))
            return bool_value(false);
        left = right;
    }
    return bool_value(true);
}

static value evaluate_conditional(evaluator *e, const node *n)
{
    const node *chosen = value_is_true(evaluate(e, n->a)) ? n->b : n->c;
    return chosen ? evaluate(e, chosen) : undefined_value(string_of(""));
}

static value evaluate_capture(evaluator *e, const node *n)
{
    return capture(e, new_frame(e->box, e->frame), n->list);
}

static value evaluate(evaluator *e, const node *n)
{
    static value (*const expressions[])(evaluator *, const node *) = {
        [NODE_CONSTANT] = evaluate_constant,
        [NODE_NAME] = evaluate_name,
        [NODE_COLLECTION] = evaluate_collection,
        [NODE_ATTRIBUTE] = evaluate_attribute,
        [NODE_ITEM] = evaluate_item,
        [NODE_SLICE] = evaluate_slice,
        [NODE_CALL] = evaluate_call,
        [NODE_APPLY] = evaluate_apply,
        [NODE_NOT] = evaluate_not,
        [NODE_AND] = evaluate_logical,
        [NODE_OR] = evaluate_logical,
        [NODE_BINARY] = evaluate_binary,
        [NODE_COMPARISON] = evaluate_comparison,
        [NODE_CONDITIONAL] = evaluate_conditional,
        [NODE_CAPTURE] = evaluate_capture,
    };
    int32_t outer_line = e->box->line;
    e->box->line = n->line;
    sandbox_enter(e->box);
    value result = expressions[n->kind](e, n);
    sandbox_leave(e->box);
    e->box->line = outer_line;
    return result;
}

/* ---- Statements ---- */

/* Text belongs to the turn in which it is written, whenever it was put together. */
static flow execute_output(evaluator *e, const node *n)
{
    string text = value_to_string(e->box, evaluate(e, n->a));
    string_builder *out = e->out;
    string_append(e->box, out, text);
    for (int64_t i = out->size - text.size; out->origins && e->box->turn && i < out->size; i++)
        out->origins[i].turn = e->box->turn;
    return FLOW_ON;
}

static flow execute_if(evaluator *e, const node *n)
{
    for (const node *branch = n; branch; branch = branch->b)
        if (!branch->a || value_is_true(evaluate(e, branch->a)))
            return execute(e, branch->list);
    return FLOW_ON;
}

static flow execute_for(evaluator *e, const node *n)
{
    sandbox *box = e->box;
    loop_state *loop = NEW(box, loop_state, .statement = n);
    loop->source = value_iterate(box, evaluate(e, n->b));
    if (n->c) {
        loop->filter_frame = new_frame(box, e->frame);
        loop->passed = collection_value(box, VALUE_LIST);
    }
    evaluator body = *e;
    body.frame = new_frame(box, e->frame);
    int32_t outer_turn = box->turn;
    bool finished_one = false; /* Jinja runs `else` unless an iteration ran to its end */
    for (; (body.item = loop_item(e, loop, loop->index)); loop->index++) {
        body.frame->variables.members->count = 0;
        dict_add(box, body.frame->variables, string_value(string_of("loop")),
                 (value){.kind = VALUE_LOOP, .loop = loop});
        assign(&body, n->a, *body.item);
        enter_turn(e, *body.item);
        flow result = execute(&body, n->list);
        box->turn = outer_turn;
        finished_one |= result == FLOW_ON;
        if (result == FLOW_BREAK)
            break;
    }
    body.frame->variables.members->count = 0;
    body.item = e->item;
    return finished_one ? FLOW_ON : execute(&body, n->otherwise);
}

static flow execute_set(evaluator *e, const node *n)
{
    assign(e, n->a, evaluate(e, n->b));
    return FLOW_ON;
}

static flow execute_macro(evaluator *e, const node *n)
{
    dict_set(e->box, e->frame->variables, string_value(n->name),
             (value){.kind = VALUE_MACRO, .macro = {n, e->frame}});
    return FLOW_ON;
}

static flow execute_jump(evaluator *e, const node *n)
{
    (void)e;
    return n->kind == NODE_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
}

static flow execute_generation(evaluator *e, const node *n)
{
    evaluator body = *e;
    body.frame = new_frame(e->box, e->frame);
    int32_t outer_turn = e->box->turn;
    e->box->turn = outer_turn == TURN_UNTRAINED ? TURN_UNTRAINED : TURN_GENERATION;
    execute(&body, n->list);
    e->box->turn = outer_turn;
    return FLOW_ON;
}

static flow execute(evaluator *e, const node *first)
{
    static flow (*const statements[])(evaluator *, const node *) = {
        [NODE_OUTPUT] = execute_output, [NODE_IF] = execute_if,
        [NODE_FOR] = execute_for,       [NODE_SET] = execute_set,
        [NODE_MACRO] = execute_macro,   [NODE_BREAK] = execute_jump,
        [NODE_CONTINUE] = execute_jump, [NODE_GENERATION] = execute_generation,
    };
    flow result = FLOW_ON;
    sandbox_enter(e->box);
    for (const node *n = first; n && result == FLOW_ON; n = n->next) {
        e->box->line = n->line;
        spend_steps(e->box, 1);
        result = statements[n->kind](e, n);
    }
    sandbox_leave(e->box);
    return result;
}

string jinja_render(sandbox *box, const jinja_template *parsed, value variables)
{
    evaluator e = {.box = box, .follows_turns = !parsed->has_generation};
    frame *given = NEW(box, frame, variables, NULL);
    string text = capture(&e, new_frame(box, given), parsed->body).text;
    box->line = 0;
    return text;
}
