/* What the processor can run. */
#include "cpu/isa.h"

#if defined(__x86_64__)

#include <cpuid.h>

/* Clang 14's __builtin_cpu_supports() knows neither F16C nor AVX-VNNI. */
static bool has_f16c(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx_vnni(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
}

static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

static bool has_avx512_dot(isa_dot dot)
{
    return (dot < DOT_VNNI || __builtin_cpu_supports("avx512vnni")) &&
           (dot < DOT_BF16 || __builtin_cpu_supports("avx512bf16"));
}

bool isa_is_supported(isa_level level, isa_dot dot)
{
    __builtin_cpu_init();
    switch (level) {
    case ISA_AVX2: return has_avx2() && dot <= (has_avx_vnni() ? DOT_VNNI : DOT_NONE);
    case ISA_AVX512: return has_avx512() && has_avx512_dot(dot);
    default: return level == ISA_SCALAR && dot == DOT_NONE;
    }
}

bool isa_has_amx(void)
{
    const unsigned amx_bf16 = 1U << 22; /* GCC and Clang name it differently */
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & amx_bf16);
}

bool isa_is_intel(void)
{
    return __builtin_cpu_is("intel");
}

#else

#if defined(__aarch64__)

#include <sys/auxv.h>

static bool has_neon_dot(isa_dot dot)
{
    return (dot == DOT_NONE || getauxval(AT_HWCAP) & HWCAP_ASIMDDP) &&
           (dot != DOT_I8MM || getauxval(AT_HWCAP2) & HWCAP2_I8MM);
}

#endif

bool isa_is_supported(isa_level level, isa_dot dot)
{
#if defined(__aarch64__)
    if (level == ISA_NEON)
        return has_neon_dot(dot);
#endif
    return level == ISA_SCALAR && dot == DOT_NONE;
}

bool isa_has_amx(void)
{
    return false;
}

bool isa_is_intel(void)
{
    return false;
}

#endif
