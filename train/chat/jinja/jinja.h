/* The subset of Jinja that chat templates use: parsing to a tree, and rendering that. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_JINJA_H
#define AMPKIT_TRAIN_CHAT_JINJA_JINJA_H

#include "chat/jinja/value.h"

/* With each kind, the fields that it uses. A list of nodes is linked by `next`. */
typedef enum node_kind {
    NODE_CONSTANT,    /* constant */
    NODE_NAME,        /* name */
    NODE_COLLECTION,  /* constant.kind, of list; a dict's keys and values alternate */
    NODE_ATTRIBUTE,   /* a.name */
    NODE_ITEM,        /* a[b] */
    NODE_SLICE,       /* a[list], which is the start, the stop and the step */
    NODE_CALL,        /* a(list), where an argument may have a `keyword` */
    NODE_APPLY,       /* a | builtin(list), or a is builtin(list) */
    NODE_NOT,         /* not a */
    NODE_AND,         /* a and b */
    NODE_OR,          /* a or b */
    NODE_BINARY,      /* a operation b */
    NODE_COMPARISON,  /* a, then list: a chain of `operation b` */
    NODE_CONDITIONAL, /* b if a else c */
    NODE_CAPTURE,     /* the output of list, as a string */

    NODE_OUTPUT,    /* {{ a }} */
    NODE_IF,        /* if a: list; else b, which is a NODE_IF whose `a` may be NULL */
    NODE_FOR,       /* for a in b if c: list; else otherwise */
    NODE_SET,       /* a = b */
    NODE_MACRO,     /* name(a): list. A parameter has a name, and may have a default, `a`. */
    NODE_BREAK,     /* nothing */
    NODE_CONTINUE,  /* nothing */
    NODE_GENERATION /* list */
} node_kind;

typedef struct node {
    node_kind kind;
    int32_t line;
    struct node *a, *b, *c, *list, *otherwise, *next;
    string name, keyword;
    value constant;
    const struct builtin *builtin;
    const struct binary_operator *operation;
} node;

typedef struct jinja_template {
    const node *body;
    bool has_generation;
} jinja_template;

/* The result lives in `box`. Rendering only reads it, so threads may share it. */
jinja_template jinja_parse(sandbox *box, string source);

/* `variables` is a dict. */
string jinja_render(sandbox *box, const jinja_template *parsed, value variables);

#endif
