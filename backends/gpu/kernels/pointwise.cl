/* Runs a pointwise program. The general form interprets it, one element at a time. The specialised
 * form has it written out as PROGRAM, and works on an item's elements side by side. */

#if SPECIALIZED
#define LANES (MODE & IN_FOURS ? 4 : 1)
#else
#define LANES 1
#endif

#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)

/* The finaliser of MurmurHash3. */
INLINED u32 mix_bits(u32 bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    return bits ^ bits >> 16;
}

INLINED float round_stochastic(float value, float key, float fraction, u32 index)
{
    u32 dropped = 23 - (u32)fraction;
    u32 noise = mix_bits(mix_bits(bits_of(key)) + 0x9E3779B9u * index) >> (32 - dropped);
    return isnan(value) ? value : float_of((bits_of(value) + noise) >> dropped << dropped);
}

INLINED real apply(int opcode, real a, real b, real c, i64 index)
{
    switch (opcode) {
    case AMP_OP_ADD: return add(a, b);
    case AMP_OP_SUB: return (real)(WRAPPING(a) - WRAPPING(b));
    case AMP_OP_MUL: return multiply(a, b);
    case AMP_OP_NEG: return (real)-WRAPPING(a);
    case AMP_OP_MAX: return larger(a, b);
    case AMP_OP_MIN: return a < b || IS_NAN(a) ? a : b;
    case AMP_OP_EQUAL: return a == b ? 1 : 0;
    case AMP_OP_LESS: return a < b ? 1 : 0;
    case AMP_OP_LESS_EQUAL: return a <= b ? 1 : 0;
    case AMP_OP_SELECT: return a != 0 ? b : c;
#if COMPUTE == AMP_INT64
    case AMP_OP_MUL_ADD: return add(multiply(a, b), c);
    case AMP_OP_ABS: return a < 0 ? (real)-WRAPPING(a) : a;
#else
    case AMP_OP_MUL_ADD: return fma(a, b, c);
    case AMP_OP_ABS: return fabs(a);
    case AMP_OP_DIV: return a / b;
    case AMP_OP_SQRT: return sqrt(a);
    case AMP_OP_EXP: return exp(a);
    case AMP_OP_LOG: return log(a);
    case AMP_OP_SIN: return sin(a);
    case AMP_OP_COS: return cos(a);
    case AMP_OP_POW: return pow(a, b);
    case AMP_OP_TANH: return tanh(a);
    case AMP_OP_ERFC: return erfc(a);
    case AMP_OP_LOG1P: return log1p(a);
    case AMP_OP_TO_FLOAT32: return (float)a;
#endif
#if COMPUTE == AMP_FLOAT32
    case OP_POWER_OF_TWO: return isnan(a) ? a : float_of(bits_of(a) & 0x7F800000);
    case AMP_OP_ROUND_STOCHASTIC: return round_stochastic(a, b, c, (u32)index);
    case AMP_OP_TO_BFLOAT16: return rounded_to(AMP_BFLOAT16, a);
    case AMP_OP_TO_FLOAT16: return rounded_to(AMP_FLOAT16, a);
#endif
    default: return a;
    }
}

INLINED real constant_at(const i32 *words, int place)
{
    u64 high = sizeof(real) == 8 ? (u32)words[place + 1] : 0;
    return REAL_OF(high << 32 | (u32)words[place]);
}

/* Where an item's first element lies in one operand, and how far apart its elements are. */
typedef struct position {
    i32 first, step;
} position;

/* The host splits a launch until 32 bits hold every offset. */
INLINED position locate(const i32 *strides, const u32 *coordinates, int dimensions)
{
    position found = {0, strides[dimensions - 1]};
    _Pragma("unroll") for (int d = 0; d < 8; d++)
        found.first += d < dimensions ? (i32)coordinates[d] * strides[d] : 0;
    return found;
}

#define LOAD_VECTOR(vector)                                                                        \
    {                                                                                              \
        vector v = ((GLOBAL const vector *)from.data)[at.first >> 2];                              \
        codes[0] = v.x, codes[1] = v.y, codes[2] = v.z, codes[3] = v.w;                            \
    }

#define STORE_VECTOR(vector, scalar)                                                               \
    {                                                                                              \
        vector v;                                                                                  \
        v.x = (scalar)codes[0], v.y = (scalar)codes[1];                                            \
        v.z = (scalar)codes[2], v.w = (scalar)codes[3];                                            \
        ((GLOBAL vector *)to.data)[at.first >> 2] = v;                                             \
    }

INLINED void load_lanes(real *values, array from, position at, bool packed, bool repeated)
{
    u64 codes[4];
    if (LANES == 1 || !packed) {
        i32 step = repeated ? 0 : at.step;
        EACH_LANE codes[lane] = load_code(from.data, from.type, at.first + lane * step);
    } else if (size_of(from.type) == 4)
        LOAD_VECTOR(uint4)
    else if (size_of(from.type) == 2)
        LOAD_VECTOR(ushort4)
    else
        LOAD_VECTOR(uchar4)
    EACH_LANE values[lane] = decode(from.type, codes[lane]);
}

INLINED void store_lanes(array to, position at, const real *values, bool packed)
{
    u64 codes[4];
    EACH_LANE codes[lane] = encode(to.type, values[lane]);
    if (LANES == 1 || !packed) {
        EACH_LANE store_code(to.data, to.type, at.first + lane * at.step, codes[lane]);
    } else if (size_of(to.type) == 4)
        STORE_VECTOR(uint4, u32)
    else if (size_of(to.type) == 2)
        STORE_VECTOR(ushort4, u16)
    else
        STORE_VECTOR(uchar4, u8)
}

/* The parts of a program. `row` counts the operands that are present, from 1. */
#define OPERAND(slot) array_at(bases[slot] + (header.places[slot] >> 8), TYPE(slot))
#define POSITION(row) locate(shape + (row)*dimensions, coordinates, dimensions)
#define INPUT(slot)                                                                                \
    load_lanes(values[slot], OPERAND(slot), POSITION(slot + 1), (MODE & PACKED_SLOT << slot) != 0, \
               (MODE & REPEATED_SLOT << slot) != 0);
#define CONSTANT(value, place) EACH_LANE values[value][lane] = constant_at(args.words, place);
#define INDEX(value) EACH_LANE values[value][lane] = (real)(index + lane);
#define STEP(value, opcode, a, b, c)                                                               \
    EACH_LANE values[value][lane] =                                                                \
        apply(opcode, values[a][lane], values[b][lane], values[c][lane], index + lane);
#define OUTPUT(slot, row, value)                                                                   \
    store_lanes(OPERAND(slot), POSITION(row), values[value], (MODE & PACKED_SLOT << slot) != 0);

KERNEL pointwise(BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d), BUFFER(e), BUFFER(f), BUFFER(g),
                 BUFFER(h), BUFFER(i), BUFFER(j), BUFFER(k), BUFFER(l), BUFFER(m), BUFFER(n),
                 BUFFER(o), BUFFER(p), BUFFER(skip), launch_header header, pointwise_args args)
{
    GLOBAL u8 *bases[SKIP_SLOT] = {a_base, b_base, c_base, d_base, e_base, f_base, g_base, h_base,
                                   i_base, j_base, k_base, l_base, m_base, n_base, o_base, p_base};
    int dimensions = MODE & DIMENSIONS_MASK;
    u32 each = MODE & IN_FOURS ? 4 : 1, first = (u32)GLOBAL_ITEM * each;
    if (first >= args.count || (TYPE(16) && FLOATS(OPEN(skip, 16))[0] != 0))
        return;
#if SPECIALIZED
    const i32 *shape = args.words + CONSTANT_WORDS;
#else
    const i32 *shape = args.words + args.code.constant_words;
#endif
    for (u32 done = 0; done < each; done += LANES) {
        u32 element = first + done, coordinates[8];
        coordinates[0] = element;
        _Pragma("unroll") for (int d = 7; d > 0; d--) {
            if (d < dimensions) {
                coordinates[d] = coordinates[0] % (u32)shape[d];
                coordinates[0] /= (u32)shape[d];
            }
        }
        i64 index = args.first_index + element;
        real values[PROGRAM_VALUES][LANES];
#if SPECIALIZED
        PROGRAM
#else
        int inputs = args.code.input_count;
        for (int slot = 0; slot < inputs; slot++)
            INPUT(slot)
        for (int s = 0; s < args.code.step_count; s++) {
            program_step step = args.code.steps[s];
            if (step.opcode == AMP_OP_CONSTANT)
                CONSTANT(inputs + s, step.a)
            else if (step.opcode == AMP_OP_INDEX)
                INDEX(inputs + s)
            else
                STEP(inputs + s, step.opcode, step.a, step.b, step.c)
        }
        for (int output = 0; output < args.code.output_count; output++) {
            int slot = FIRST_OUTPUT + output;
            OUTPUT(slot, inputs + output + 1, args.code.results[output])
        }
#endif
    }
}
