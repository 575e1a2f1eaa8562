/* The limits under which an untrusted template is parsed and run. All memory comes from the
 * sandbox and is freed with it, so an error can jump straight out to sandbox_run(). */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_SANDBOX_H
#define AMPKIT_TRAIN_CHAT_JINJA_SANDBOX_H

#include "base/support.h"

#include <setjmp.h>

typedef struct sandbox {
    int64_t steps, memory; /* that are left */
    int64_t max_text;      /* bytes, of the output and of any other string */
    int32_t depth;
    int32_t line;         /* of the template, for errors; 0 outside it */
    const char *activity; /* starts an error that has a line */

    bool tracks_origins; /* whether strings record where each byte came from; see text.h */
    int32_t turn;        /* the origin.turn of what is written now */

    struct sandbox_block *blocks;
    char *spare;
    int64_t spare_bytes;
    jmp_buf escape;
} sandbox;

/* The limits grow with the input, so that a template of linear cost takes any conversation. */
void sandbox_init(sandbox *box, int64_t input_bytes);
void sandbox_free(sandbox *box);

/* Runs `body` in the C locale. The functions below may only be called under it. */
amp_status sandbox_run(sandbox *box, void (*body)(sandbox *box, void *context), void *context);

_Noreturn void sandbox_fail(sandbox *box, amp_status code, const char *format, ...) PRINTF_LIKE(3);
#define REJECT(box, ...) sandbox_fail(box, AMP_ERR_FORMAT, __VA_ARGS__)
#define UNSUPPORTED(box, ...) sandbox_fail(box, AMP_ERR_UNSUPPORTED, __VA_ARGS__)

/* Leaves with the error that a failed call has recorded. */
_Noreturn void sandbox_escape(sandbox *box);

/* Not zeroed. */
void *sandbox_allocate(sandbox *box, int64_t count, size_t item_size);
void *sandbox_copy(sandbox *box, const void *item, size_t size);
#define NEW(box, type, ...) ((type *)sandbox_copy(box, &(type){__VA_ARGS__}, sizeof(type)))

/* A larger array that starts with the `count` items. The old one stays valid. */
void *sandbox_grow(sandbox *box, const void *items, int64_t count, int64_t capacity,
                   size_t item_size);

/* Every recursion is bracketed by these. Entering costs a step. */
void sandbox_enter(sandbox *box);

static inline void sandbox_leave(sandbox *box)
{
    box->depth--;
}

static inline void spend_steps(sandbox *box, int64_t steps)
{
    box->steps -= steps;
    if (box->steps < 0)
        REJECT(box, "the chat template takes too many steps");
}

/* For a pass over so many bytes. */
static inline void spend_bytes(sandbox *box, int64_t bytes)
{
    spend_steps(box, 1 + bytes / 32);
}

#endif
