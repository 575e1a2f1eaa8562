/* Chooses each line's scale, takes out its outliers, and checks its expected error. */
#include "cpu/matmul/engines/int16/quantize.h"

#include "cpu/matmul/engines/int16/quantizer.h"
#include "cpu/matmul/kernels/load.h"

#include <math.h>

/* Two lines within this norm, even after rounding, have a dot product that fits int32. */
#define MAX_CODE_NORM 46300.0F
#define MAX_CODE 32766.0F
/* Peaks within these keep every square and product that matters inside fp32's range. */
#define MIN_PEAK 0x1p-50F
#define MAX_PEAK 0x1p50F
/* A row has outliers while its effective length, (sum |x|)^2 / sum x^2, is below this. */
#define MIN_EFFECTIVE_LENGTH 16.0F
#define OUTLIER_SHARE_OF_PEAK 0.25F
/* The mean square of a dithered rounding's error, in codes. */
#define ROUNDING_VARIANCE (1.0F / 6)
#define CONTRACT 2e-3F

/* Returns the lanes in which an element vanished. */
static line_mask apply_balance(const quantizer *self, lanes lines)
{
    const block_balance *balance = self->balance;
    line_mask vanished = 0;
    for (const int16_t *k = balance->indices; k < balance->indices + balance->count; k++) {
        float factor = self->is_a ? balance->factors[*k] : 1 / balance->factors[*k];
        vf before = lanes_at(lines, *k), after = vf_mul(before, vf_splat(factor));
        vanished |=
            vmask_bits(vf_equal(after, vf_splat(0))) & ~vmask_bits(vf_equal(before, vf_splat(0)));
        vf_store(lines.values + *k * PANEL_LINES, after);
    }
    return vanished;
}

static ALWAYS_INLINE line_sizes measure_as(const float *weights, lanes lines, int64_t k_size)
{
    line_sizes parts[2] = {0}; /* two, to hide the latency of adding */
    for (int64_t k = 0; k < k_size; k += 2) {
        UNROLLED
        for (int64_t i = 0; i < 2; i++) {
            line_sizes *sizes = &parts[i];
            vf size = vf_abs(lanes_at(lines, k + i));
            sizes->peak = vf_max(size, sizes->peak);
            sizes->magnitudes = vf_add(sizes->magnitudes, size);
            sizes->squares = vf_mul_add(size, size, sizes->squares);
            if (weights)
                sizes->weighted_squares = vf_mul_add(vf_mul(size, vf_splat(weights[k + i])), size,
                                                     sizes->weighted_squares);
        }
    }
    return (line_sizes){vf_max(parts[0].peak, parts[1].peak),
                        vf_add(parts[0].magnitudes, parts[1].magnitudes),
                        vf_add(parts[0].squares, parts[1].squares),
                        vf_add(parts[0].weighted_squares, parts[1].weighted_squares)};
}

static line_sizes measure(const quantizer *self, lanes lines)
{
    return self->weights ? measure_as(self->weights->values, lines, self->k_size)
                         : measure_as(NULL, lines, self->k_size);
}

/* NaN, which a peak passes over, shows in the sums. */
static line_mask lanes_in_range(const line_sizes *sizes)
{
    return vmask_bits(vf_less_equal(vf_splat(MIN_PEAK), sizes->peak)) &
           vmask_bits(vf_less_equal(sizes->peak, vf_splat(MAX_PEAK))) &
           ~vmask_bits(vf_is_nan(sizes->magnitudes));
}

static vf select_lanes(line_mask mask, vf values, float otherwise)
{
    return vf_select(vmask_from_bits(mask), values, vf_splat(otherwise));
}

/* Moves the elements above each lane's limit to its row's outliers, while those have room. Returns
 * the lanes that still have some. */
static line_mask take_outliers(const quantizer *self, lanes lines, vf limit, row_extras *extras)
{
    line_mask has_room = first_lines(VF_LANES);
    for (int64_t k = 0; k < self->k_size; k++) {
        line_mask above = has_room & vmask_bits(vf_less(limit, vf_abs(lanes_at(lines, k))));
        while (above) {
            int64_t lane = take_line(&above);
            float *value = lines.values + k * PANEL_LINES + lane;
            int64_t row = lines.first + lane;
            extras->outliers[extras->outlier_count++] =
                (outlier){*value / self->balance->factors[k], (int16_t)row, (int16_t)k};
            *value = 0;
            has_room &= ~((line_mask)(++extras->row_outliers[row] == MAX_OUTLIERS) << lane);
        }
    }
    return has_room;
}

/* Takes out outliers until no row is dominated by a few elements, and updates `sizes`. */
static void remove_outliers(const quantizer *self, lanes lines, line_sizes *sizes,
                            row_extras *extras)
{
    line_mask has_room = first_lines(VF_LANES);
    for (;;) {
        vmask is_short = vf_less(vf_mul(sizes->magnitudes, sizes->magnitudes),
                                 vf_mul(vf_splat(MIN_EFFECTIVE_LENGTH), sizes->squares));
        line_mask wanted = has_room & lanes_in_range(sizes) & vmask_bits(is_short);
        if (!wanted)
            return;
        vf limit = vf_mul(sizes->peak, vf_splat(OUTLIER_SHARE_OF_PEAK));
        has_room &= take_outliers(self, lines, select_lanes(wanted, limit, INFINITY), extras);
        *sizes = measure(self, lines);
    }
}

/* Squared errors of the lines' rows or columns of the result. */
typedef struct line_errors {
    vf estimated, allowed;
} line_errors;

/* `size` is the weighted squares of whole lines, outliers included. */
static line_errors errors_of(const quantizer *self, const line_sizes *sizes, vf size, vf scale)
{
    vf own_error = vf_mul(vf_mul(scale, vf_splat(self->own_noise * self->weights->total)), scale);
    return (line_errors){vf_mul_add(sizes->squares, vf_splat(self->other_noise), own_error),
                         vf_mul(size, vf_splat(self->tolerance * self->tolerance))};
}

/* Returns the lanes that may be quantized. A column's other blocks may yet make up for this one. */
static line_mask check_lines(const quantizer *self, int16_panel *panel, lanes lines,
                             line_errors errors, line_mask in_range)
{
    vf spare_budget = vf_sub(errors.allowed, errors.estimated);
    line_mask accurate = vmask_bits(vf_less_equal(vf_splat(0), spare_budget));
    if (self->is_a)
        return in_range & accurate;
    vf shared = vf_mul(spare_budget, vf_splat(self->weights->share));
    vf_store(panel->spare_budget + lines.first, select_lanes(in_range, shared, 0));
    panel->over_budget |= (in_range & ~accurate) << lines.first;
    vf taken = vf_min(vf_div(errors.estimated, errors.allowed), vf_splat(1));
    panel->budget_used = fmaxf(panel->budget_used, vf_max_lanes(select_lanes(in_range, taken, 0)));
    return in_range;
}

static void store_shares(const k_weights *all, float *shares, vf squares)
{
    vf unit = vf_splat(all->unit);
    vf_store(shares, vf_div(vf_div(vf_div(squares, unit), unit), vf_splat(all->total)));
}

static void quantize_lanes(const quantizer *self, int16_panel *panel, lanes lines,
                           row_extras *extras)
{
    line_mask vanished = apply_balance(self, lines);
    line_sizes sizes = measure(self, lines);
    vf whole_size = sizes.weighted_squares;
    if (extras && self->needs_bounds)
        remove_outliers(self, lines, &sizes, extras);

    /* A power of two leaves exact every element whose code has as many bits as the element. */
    vf factor =
        vf_floor_power_of_two(vf_min(vf_div(vf_splat(MAX_CODE), sizes.peak),
                                     vf_div(vf_splat(MAX_CODE_NORM), vf_sqrt(sizes.squares))));
    vf scale = vf_div(vf_splat(1), factor);
    line_mask quantized = lanes_in_range(&sizes);
    if (self->weights)
        quantized =
            check_lines(self, panel, lines, errors_of(self, &sizes, whole_size, scale), quantized);
    if (self->is_a && !self->needs_bounds)
        store_shares(&self->balance->a, panel->shares + lines.first, sizes.squares);
    line_mask zeros = vmask_bits(vf_equal(sizes.magnitudes, vf_splat(0))) & ~vanished;

    vf_store(panel->scales + lines.first, select_lanes(quantized, scale, 0));
    store_codes(self, panel, extras, lines, &sizes, select_lanes(quantized, factor, 0));
    panel->quantized |= quantized << lines.first;
    panel->fallback |= (first_lines(VF_LANES) & ~quantized & ~zeros) << lines.first;
}

static line_bounds worst_bounds(const int16_panel *panel)
{
    vf least_mean = vf_splat(INFINITY), least_norm = least_mean, most_spread = vf_splat(0);
    for (int64_t i = 0; i < PANEL_LINES; i += VF_LANES) {
        /* NaN for a line that is not quantized, which these pass over. */
        vf norm = vf_load(panel->norms + i);
        norm = vf_select(vf_equal(vf_load(panel->scales + i), vf_splat(0)), vf_splat(NAN), norm);
        least_mean = vf_min(vf_div(vf_load(panel->means + i), norm), least_mean);
        most_spread = vf_max(vf_div(vf_load(panel->spreads + i), norm), most_spread);
        least_norm = vf_min(norm, least_norm);
    }
    float norm = -vf_max_lanes(vf_neg(least_norm));
    return (line_bounds){norm, norm * -vf_max_lanes(vf_neg(least_mean)),
                         norm * vf_max_lanes(most_spread)};
}

static void set_outlier_probes(const quantizer *self, const int16_panel *panel, row_extras *extras)
{
    uint8_t counts[PANEL_LINES] = {0};
    for (const outlier *o = extras->outliers; o < extras->outliers + extras->outlier_count; o++) {
        float size = fabsf(o->value) * self->balance->factors[o->k] /
                     (panel->scales[o->row] * OUTLIER_PROBE_UNIT);
        row_probes *probes = &extras->outlier_probes[counts[o->row]++];
        probes->sizes[o->row] = (size < MAX_OUTLIER_PROBE ? (uint32_t)size : MAX_OUTLIER_PROBE)
                                << o->k % 2 * 16;
        probes->offsets[o->row] = o->k / 2 * PAIR_ROW_BYTES;
    }
}

static void quantize_panel(char *packed, float *staged, const void *context)
{
    const quantizer *self = context;
    row_extras *extras = self->is_a ? (row_extras *)packed : NULL;
    int16_panel *panel = (int16_panel *)(packed + (self->is_a ? sizeof(row_extras) : 0));
    panel->quantized = panel->fallback = panel->over_budget = 0;
    panel->budget_used = 0;
    if (extras) {
        extras->outlier_count = 0;
        memset(extras->row_outliers, 0, sizeof extras->row_outliers);
    }
    for (int64_t first = 0; first < PANEL_LINES; first += VF_LANES)
        quantize_lanes(self, panel, (lanes){staged + first, first}, extras);
    if (self->needs_bounds && extras)
        set_outlier_probes(self, panel, extras);
    else if (self->needs_bounds)
        panel->worst = worst_bounds(panel);
}

static quantizer quantizer_for(const matmul_block *block)
{
    return (quantizer){
        .balance = block->state, .k_size = block->b.cols, .needs_bounds = checks_elements(block)};
}

/* Dots each column's codes with its neighbour's. */
static void sample_cosines(int16_panel *panel, int64_t k_size)
{
    const float *pairs = (const float *)(panel + 1);
    vf dots = vf_splat(0), own = dots, next = dots;
    for (int64_t k = 2; k < k_size; k += 2, pairs += PANEL_LINES) {
        vf first = vf_load(pairs), second = vf_load(pairs + 1);
        dots = vf_dot_add_int16(first, second, dots);
        own = vf_dot_add_int16(first, first, own);
        next = vf_dot_add_int16(second, second, next);
    }
    dots = vi_to_float((vi)dots);
    panel->squared_dots = vf_sum_lanes(vf_mul(dots, dots));
    panel->squared_norms = vf_sum_lanes(vf_mul(vi_to_float((vi)own), vi_to_float((vi)next)));
}

static float mean_squared_cosine(const matmul_block *block)
{
    float dots = 0, norms = 0;
    for (int64_t col = 0; col < block->b.rows; col += STAGED_LINES) {
        const char *panel = block->b_panels + col / PANEL_LINES * block->b_panel_bytes;
        dots += ((const int16_panel *)panel)->squared_dots;
        norms += ((const int16_panel *)panel)->squared_norms;
    }
    return norms > 0 ? dots / norms : 1;
}

/* Errors are estimated by their mean, so this leaves room for chance. `concentration` is 1 if a
 * line's error is in effect one draw, and 1 / sqrt(n) if n draws average out. */
static float margin_for(float concentration)
{
    return 1.3F + 3 * fminf(concentration, 1);
}

/* Little averages out where few columns carry the weight. Nor does a row's own rounding error where
 * columns are nearly parallel, since they all meet it alike. */
static void weigh_columns(quantizer *self, const matmul_block *block)
{
    vf squares = vf_splat(0), fourths = vf_splat(0), per_unit = vf_splat(1 / self->weights->unit);
    for (int64_t col = 0; col < block->b.rows; col += PANEL_LINES) {
        const char *panel = block->b_panels + col / PANEL_LINES * block->b_panel_bytes;
        for (int64_t i = 0; i < PANEL_LINES; i += VF_LANES) {
            vf scale = vf_mul(vf_load(((const int16_panel *)panel)->scales + i), per_unit);
            vf square = vf_mul(scale, scale);
            squares = vf_add(squares, square);
            fourths = vf_mul_add(square, square, fourths);
        }
    }
    float total = vf_sum_lanes(squares);
    float concentration = total > 0 ? sqrtf(vf_sum_lanes(fourths)) / total : 0;
    self->other_noise = ROUNDING_VARIANCE * total;
    self->tolerance = CONTRACT / margin_for(concentration);
    float further = margin_for(sqrtf(concentration * concentration + mean_squared_cosine(block))) /
                    margin_for(concentration);
    self->own_noise = ROUNDING_VARIANCE * further * further;
}

void quantize_a(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    if (!is_quantized(block))
        return;
    quantizer self = quantizer_for(block);
    self.is_a = true;
    self.weights = &self.balance->b;
    weigh_columns(&self, block);
    load_each_panel(panels, block->a_panel_bytes, &lines, block->problem->autocast_dtype, staging,
                    quantize_panel, &self);
}

void quantize_b(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    if (!is_quantized(block))
        return;
    quantizer self = quantizer_for(block);
    if (!checks_elements(block)) {
        /* `a` has no scales yet, but none of its rows will get under half the largest norm,
         * unless one element is most of it. */
        const float least_norm = MAX_CODE_NORM / 2;
        self.weights = &self.balance->a;
        self.other_noise = ROUNDING_VARIANCE * self.weights->total / (least_norm * least_norm);
        /* check_heavy_rows() ensures that many rows share the error. They may be parallel, which a
         * column's wider contract allows for; and so does this, where few codes are exact. */
        self.tolerance = CONTRACT / 1.4F;
        bool is_float16 = operand_dtype(block->problem, &lines) == AMP_FLOAT16;
        self.own_noise = ROUNDING_VARIANCE * (is_float16 ? 2.5F : 1);
    }
    load_each_panel(panels, block->b_panel_bytes, &lines, block->problem->autocast_dtype, staging,
                    quantize_panel, &self);
    sample_cosines((int16_panel *)panels, self.k_size);
}
