/* Which instruction set the CPU's kernels use. */
#ifndef AMPKIT_CPU_ISA_H
#define AMPKIT_CPU_ISA_H

#include <stdbool.h>

/* One copy of the kernels is compiled for each level of the architecture. */
typedef enum isa_level {
    ISA_SCALAR,
    ISA_NEON,
    ISA_AVX2,  /* with FMA and F16C */
    ISA_AVX512 /* F, BW, DQ and VL */
} isa_level;

/* A level's optional dot-product instructions. On x86 bf16 comes with VNNI, and on Arm the int8
 * matrix multiply with the dot product. */
typedef enum isa_dot { DOT_NONE, DOT_VNNI, DOT_BF16, DOT_SDOT, DOT_I8MM } isa_dot;

/* Whether this CPU runs a level's kernels, with those instructions. */
bool isa_is_supported(isa_level level, isa_dot dot);

/* Whether this CPU has matrix units for bfloat16, which only oneDNN uses. */
bool isa_has_amx(void);
bool isa_is_intel(void);

/* The best that the CPU has, or the lower one that AMPKIT_ISA names. */
isa_level isa_current(void);
bool isa_has_vnni(void);
bool isa_has_bf16(void);
bool isa_has_sdot(void);
bool isa_has_i8mm(void);
/* Intel's cores run the bf16 dot product more slowly than the two multiply-adds that it replaces.
 */
bool isa_has_fast_bf16(void);
const char *isa_current_name(void);

/* Whether AMPKIT_ISA holds the kernels below what the CPU has. Libraries must then follow. */
bool isa_is_capped(void);

/* Declare the copies of something that is compiled per instruction set, and pick one. */
#if defined(__x86_64__)
#define ISA_DECLARE(type, name) extern const type name##_scalar, name##_avx2, name##_avx512
#define ISA_PICK(name)                                                                             \
    (isa_current() == ISA_AVX512 ? &name##_avx512                                                  \
     : isa_current() == ISA_AVX2 ? &name##_avx2                                                    \
                                 : &name##_scalar)
#elif defined(__aarch64__)
#define ISA_DECLARE(type, name) extern const type name##_scalar, name##_neon
#define ISA_PICK(name) (isa_current() == ISA_NEON ? &name##_neon : &name##_scalar)
#else
#define ISA_DECLARE(type, name) extern const type name##_scalar
#define ISA_PICK(name) (&name##_scalar)
#endif

#endif
