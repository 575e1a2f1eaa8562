#include "output/terminal.h"

#include <stdbool.h>
#include <stdlib.h>

/* The second half is for the controls that UTF-8 spells with two bytes. */
static bool is_control(unsigned char before, unsigned char byte)
{
    return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F ||
           (before == 0xC2 && byte >= 0x80 && byte < 0xA0);
}

char *terminal_text(const char *text, int64_t bytes)
{
    char *copy = calloc((size_t)bytes + 1, 1), *next = copy, before = 0;
    for (int64_t i = 0; copy && i < bytes; i++) {
        if (text[i] != '\r') /* or each line of a CRLF text would end in '?' */
            before = *next++ = (char)(is_control(before, text[i]) ? '?' : text[i]);
    }
    return copy;
}
