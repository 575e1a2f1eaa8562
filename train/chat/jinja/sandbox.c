#include "chat/jinja/sandbox.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 400, ALIGNMENT = 8 };

/* AddressSanitizer sees an overrun only if each allocation is a block of its own. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BLOCK_BYTES 0
#endif
#endif
#ifndef BLOCK_BYTES
#define BLOCK_BYTES 32768
#endif

struct sandbox_block {
    struct sandbox_block *next;
    char bytes[];
};

void sandbox_init(sandbox *box, int64_t input_bytes)
{
    *box = (sandbox){.steps = (2 << 20) + 64 * input_bytes,
                     .memory = (64 << 20) + 256 * input_bytes,
                     .max_text = (1 << 20) + 16 * input_bytes,
                     .activity = ""};
}

void sandbox_free(sandbox *box)
{
    while (box->blocks) {
        struct sandbox_block *next = box->blocks->next;
        free(box->blocks);
        box->blocks = next;
    }
}

static amp_status catch_errors(sandbox *box, void (*body)(sandbox *, void *), void *context)
{
    if (setjmp(box->escape))
        return last_error();
    body(box, context);
    return AMP_OK;
}

amp_status sandbox_run(sandbox *box, void (*body)(sandbox *box, void *context), void *context)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a locale");
    locale_t callers = uselocale(plain);
    amp_status status = catch_errors(box, body, context);
    uselocale(callers);
    freelocale(plain);
    return status;
}

void sandbox_escape(sandbox *box)
{
    longjmp(box->escape, 1);
}

void sandbox_fail(sandbox *box, amp_status code, const char *format, ...)
{
    char cause[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (box->line > 0)
        record_error(code, "%schat template, line %d: %s", box->activity, box->line, cause);
    else
        record_error(code, "%s", cause);
    sandbox_escape(box);
}

static char *new_block(sandbox *box, int64_t bytes)
{
    struct sandbox_block *block = malloc(sizeof *block + (size_t)bytes);
    if (!block)
        sandbox_fail(box, AMP_ERR_MEMORY, "out of memory for %lld bytes", (long long)bytes);
    block->next = box->blocks;
    box->blocks = block;
    return block->bytes;
}

void *sandbox_allocate(sandbox *box, int64_t count, size_t item_size)
{
    if (count > box->memory / (int64_t)item_size)
        REJECT(box, "the chat template takes too much memory");
    int64_t bytes = max_int(count * (int64_t)item_size, 1);
    int64_t padded = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    box->memory -= padded;
    if (padded > BLOCK_BYTES / 8)
        return new_block(box, bytes);
    if (padded > box->spare_bytes) {
        box->spare = new_block(box, BLOCK_BYTES);
        box->spare_bytes = BLOCK_BYTES;
    }
    box->spare_bytes -= padded;
    return box->spare + box->spare_bytes;
}

void *sandbox_copy(sandbox *box, const void *item, size_t size)
{
    return sandbox_grow(box, item, 1, 1, size);
}

void *sandbox_grow(sandbox *box, const void *items, int64_t count, int64_t capacity,
                   size_t item_size)
{
    void *grown = sandbox_allocate(box, capacity, item_size);
    return count > 0 ? memcpy(grown, items, (size_t)count * item_size) : grown;
}

void sandbox_enter(sandbox *box)
{
    spend_steps(box, 1);
    if (++box->depth > MAX_DEPTH)
        REJECT(box, "a value or a tag nests too deeply");
}
