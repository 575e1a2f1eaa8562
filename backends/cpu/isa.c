#include "cpu/isa.h"

#include "base/memory.h"
#include "base/warning.h"

#include <stdatomic.h>
#include <strings.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

static const char *const names[] = {"scalar", "avx2", "avx512"};

static isa_level detect(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !(ecx & bit_F16C))
        return ISA_SCALAR;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vnni");
    return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_SCALAR;
#endif
}

/* The level that `request` names, if the CPU has it; else -1. */
static int find_level(const char *request, isa_level best)
{
    for (int level = 0; level <= (int)best; level++)
        if (strcasecmp(request, names[level]) == 0)
            return level;
    return -1;
}

isa_level isa_current(void)
{
    static _Atomic int chosen = -1;
    int level = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (level >= 0)
        return (isa_level)level;

    isa_level best = detect();
    const char *request = getenv("AMPKIT_ISA");
    int requested = request && *request ? find_level(request, best) : (int)best;
    level = requested >= 0 ? requested : (int)best;
    if (atomic_exchange(&chosen, level) < 0 && requested < 0)
        warning_emit(AMP_WARNING_USAGE,
                     "AMPKIT_ISA=%s is not one of scalar, avx2 and avx512 that this CPU has; "
                     "using %s",
                     request, names[best]);
    return (isa_level)level;
}

const char *isa_name(isa_level level)
{
    return names[level];
}

bool isa_is_capped(void)
{
    return isa_current() < detect();
}
