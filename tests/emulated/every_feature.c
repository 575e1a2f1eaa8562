/* Stands in for backends/cpu/features.c where AVX-512 is emulated on AVX2. */
#include "cpu/isa.h"

bool isa_is_supported(isa_level level, isa_dot dot)
{
    return level == ISA_AVX512 || (level == ISA_SCALAR && dot == DOT_NONE);
}

bool isa_has_amx(void)
{
    return false;
}

bool isa_is_intel(void)
{
    return false;
}
