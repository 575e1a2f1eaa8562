#include "cpu/isa.h"

#include "base/memory.h"
#include "base/warning.h"

#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>

typedef struct isa_choice {
    const char *name;
    isa_level level;
    isa_dot dot;
} isa_choice;

/* The fastest first. */
static const isa_choice choices[] = {
    {"avx512-bf16", ISA_AVX512, DOT_BF16}, {"avx512-vnni", ISA_AVX512, DOT_VNNI},
    {"avx512", ISA_AVX512, DOT_NONE},      {"avx2-vnni", ISA_AVX2, DOT_VNNI},
    {"avx2", ISA_AVX2, DOT_NONE},          {"neon-i8mm", ISA_NEON, DOT_I8MM},
    {"neon-dot", ISA_NEON, DOT_SDOT},      {"neon", ISA_NEON, DOT_NONE},
    {"scalar", ISA_SCALAR, DOT_NONE},
};

enum { CHOICE_COUNT = sizeof choices / sizeof *choices };

/* The first that the CPU has and, if there is a `name`, that has it; else NULL. */
static const isa_choice *find(const char *name)
{
    for (const isa_choice *choice = choices; choice < choices + CHOICE_COUNT; choice++)
        if (isa_is_supported(choice->level, choice->dot) &&
            (!name || strcasecmp(name, choice->name) == 0))
            return choice;
    return NULL;
}

static void warn_of_request(const char *request, const isa_choice *used)
{
    char names[80] = "";
    int length = 0;
    for (const isa_choice *choice = choices; choice < choices + CHOICE_COUNT; choice++)
        if (isa_is_supported(choice->level, choice->dot))
            length += snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                               choice->name);
    warning_emit(AMP_WARNING_USAGE, "AMPKIT_ISA=%s is not one that this CPU has (%s); using %s",
                 request, names, used->name);
}

static const isa_choice *current(void)
{
    static const isa_choice *_Atomic chosen;
    const isa_choice *choice = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (choice)
        return choice;

    const char *request = getenv("AMPKIT_ISA");
    const isa_choice *requested = find(request && *request ? request : NULL);
    choice = requested ? requested : find(NULL);
    if (!atomic_exchange(&chosen, choice) && !requested)
        warn_of_request(request, choice);
    return choice;
}

isa_level isa_current(void)
{
    return current()->level;
}

bool isa_has_vnni(void)
{
    return current()->dot == DOT_VNNI || isa_has_bf16();
}

bool isa_has_bf16(void)
{
    return current()->dot == DOT_BF16;
}

bool isa_has_sdot(void)
{
    return current()->dot == DOT_SDOT || isa_has_i8mm();
}

bool isa_has_i8mm(void)
{
    return current()->dot == DOT_I8MM;
}

bool isa_has_fast_bf16(void)
{
    return isa_has_bf16() && !isa_is_intel();
}

const char *isa_current_name(void)
{
    return current()->name;
}

bool isa_is_capped(void)
{
    return current() != find(NULL);
}
