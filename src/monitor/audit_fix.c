/* Chooses a small set of modules to keep in float32, and one to leave out of their recipe. */
#include "base/memory.h"
#include "monitor/audit.h"

#include <string.h>

/* Even past the tolerance, recipes may make the errors of 16 bits this much larger. */
#define RECIPE_ERROR_BUDGET 1.25

amp_status audit_fix_init(audit_fix *self, const outline *model)
{
    size_t room = (size_t)model->count + 1;
    self->chosen = memory_new(room, sizeof *self->chosen);
    self->pins = memory_new(room, sizeof *self->pins);
    self->paths = (const char **)memory_new(room, sizeof(char *));
    return error_stuck();
}

void audit_fix_destroy(audit_fix *self)
{
    free(self->chosen);
    free(self->pins);
    free((void *)self->paths);
}

/* ---- The search ---- */

typedef struct search {
    const amp_audit *audit;
    trial_setup *trial;
    audit_fix *found;
} search;

static bool is_chosen(const audit_fix *self, int64_t index)
{
    for (int64_t i = 0; i < self->count; i++)
        if (self->chosen[i] == index)
            return true;
    return false;
}

/* Each layer with a recipe gets a pin, since one may run inside another that drops its own. */
static int64_t set_pins(const amp_audit *audit, audit_fix *self)
{
    int64_t count = 0;
    for (; !self->drops_recipes && count < self->count; count++)
        self->pins[count] = audit_pin(audit, self->chosen[count], AMP_POLICY_FP32);
    for (int64_t i = 0; self->drops_recipes && i < audit->ranked_count; i++) {
        int64_t index = audit->ranking[i].module_index;
        if (!audit->ranking[i].has_recipe)
            continue;
        self->pins[count] = audit_pin(audit, index, AMP_POLICY_NONE);
        self->pins[count++].drops_recipe = is_chosen(self, index);
    }
    return count;
}

static amp_status try_chosen(const search *self)
{
    audit_fix *found = self->found;
    return trial_run(self->trial, found->pins, set_pins(self->audit, found), &found->errors);
}

static bool is_enough(const audit_fix *self)
{
    return worse_error(self->errors) <= self->limit;
}

static void choose_worst(const search *self, int64_t most)
{
    audit_fix *found = self->found;
    found->count = 0;
    for (int64_t i = 0; i < self->audit->ranked_count && found->count < most; i++)
        if (!found->drops_recipes || self->audit->ranking[i].has_recipe)
            found->chosen[found->count++] = self->audit->ranking[i].module_index;
}

static void drop_chosen(audit_fix *self, int64_t at)
{
    self->count--;
    memmove(&self->chosen[at], &self->chosen[at + 1],
            (size_t)(self->count - at) * sizeof *self->chosen);
}

/* Finds by bisection how many of the worst are enough, given that all, which are chosen, are. */
static amp_status choose_enough(const search *self)
{
    int64_t too_few = 0, enough = self->found->count;
    while (enough - too_few > 1) {
        int64_t count = (too_few + enough) / 2;
        choose_worst(self, count);
        TRY(try_chosen(self));
        *(is_enough(self->found) ? &enough : &too_few) = count;
    }
    choose_worst(self, enough);
    return AMP_OK;
}

/* Some may have come along only because they rank above one that is needed. */
static amp_status drop_needless(const search *self)
{
    audit_fix *found = self->found;
    for (int64_t at = found->count - 2; at >= 0; at--) {
        int64_t dropped = found->chosen[at];
        drop_chosen(found, at);
        TRY(try_chosen(self));
        if (is_enough(found))
            continue;
        memmove(&found->chosen[at + 1], &found->chosen[at],
                (size_t)(found->count++ - at) * sizeof *found->chosen);
        found->chosen[at] = dropped;
    }
    return AMP_OK;
}

static amp_status choose_fewest(const search *self)
{
    TRY(choose_enough(self));
    return drop_needless(self);
}

/* The last trial leaves their pins too. */
static amp_status settle(const search *self)
{
    for (int64_t i = 0; i < self->found->count; i++)
        self->found->paths[i] = self->audit->outline.modules[self->found->chosen[i]].path;
    return try_chosen(self);
}

/* ---- Overrides to float32 ---- */

/* Whether the chosen modules cover every one in `outer` that would lower its inputs. */
static bool is_covered(const amp_audit *self, int64_t outer)
{
    for (int64_t i = 0; i < self->ranked_count; i++) {
        int64_t index = self->ranking[i].module_index;
        bool covered =
            self->ranking[i].only_follows || !outline_contains(&self->outline, outer, index);
        for (int64_t c = 0; c < self->overrides.count && !covered; c++)
            covered = outline_contains(&self->outline, self->overrides.chosen[c], index);
        if (!covered)
            return false;
    }
    return true;
}

/* Names a module in place of several that make up all of it. */
static void merge_into_parents(amp_audit *self)
{
    for (int64_t outer = self->outline.count - 1; outer >= ROOT; outer--) {
        int64_t first = 0, inside = 0;
        for (int64_t at = self->overrides.count - 1; at >= 0; at--) {
            if (outline_contains(&self->outline, outer, self->overrides.chosen[at])) {
                first = at;
                inside++;
            }
        }
        if (inside < 2 || !is_covered(self, outer))
            continue;
        for (int64_t at = self->overrides.count - 1; at > first; at--)
            if (outline_contains(&self->outline, outer, self->overrides.chosen[at]))
                drop_chosen(&self->overrides, at);
        self->overrides.chosen[first] = outer;
    }
}

static amp_status choose_overrides(amp_audit *self, trial_setup *trial)
{
    search finding = {self, trial, &self->overrides};
    self->overrides.limit = self->tolerance;
    self->overrides.errors = self->before;
    if (is_enough(&self->overrides) || self->ranked_count == 0)
        return AMP_OK;
    choose_worst(&finding, self->ranked_count);
    TRY(try_chosen(&finding));
    if (is_enough(&self->overrides))
        TRY(choose_fewest(&finding));
    merge_into_parents(self);
    return settle(&finding);
}

/* ---- Layers that stay in 16 bits ---- */

static amp_status choose_unquantized(amp_audit *self, trial_setup *trial)
{
    audit_fix *found = &self->unquantized;
    search finding = {self, trial, found};
    found->drops_recipes = true;
    found->errors = self->without_recipes = self->before;
    if (!self->recipe)
        return AMP_OK;
    choose_worst(&finding, self->ranked_count);
    TRY(try_chosen(&finding));
    self->without_recipes = found->errors;
    double least = worse_error(found->errors);
    found->limit = fmax(self->tolerance, RECIPE_ERROR_BUDGET * least);
    if (worse_error(self->before) <= found->limit) {
        found->count = 0;
        found->errors = self->before;
        return AMP_OK;
    }
    TRY(choose_fewest(&finding));
    return settle(&finding);
}

amp_status audit_choose_fixes(amp_audit *self, trial_setup *trial)
{
    TRY(choose_overrides(self, trial));
    return choose_unquantized(self, trial);
}
