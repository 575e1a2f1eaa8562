/* Choosing the linear layers that get a precision's recipe. */
#include "models/recipe.h"

#include "models/model.h"

#include <ampkit/quant.h>

#include <fnmatch.h>
#include <string.h>

typedef struct pattern {
    const char *text;
    bool has_matched;
} pattern;

typedef struct layer_choice {
    pattern *kept; /* ends with a NULL text */
    amp_module *last;
    bool keeps_last;
} layer_choice;

static bool is_kept(const layer_choice *self, const char *path)
{
    bool any = false;
    for (pattern *each = self->kept; each->text; each++)
        if (fnmatch(each->text, path, 0) == 0)
            any = each->has_matched = true;
    return any;
}

static bool survey(amp_module *layer, const char *path, void *choice)
{
    ((layer_choice *)choice)->last = layer;
    is_kept(choice, path);
    return false;
}

static bool is_converted(amp_module *layer, const char *path, void *choice)
{
    const layer_choice *self = choice;
    return !is_kept(self, path) && !(self->keeps_last && layer == self->last);
}

static amp_status convert(const model_recipe *recipe, amp_module *module, layer_choice *choice)
{
    TRY(amp_float8_convert(module, NULL, survey, choice));
    for (const pattern *each = choice->kept; each->text; each++)
        if (!each->has_matched)
            return FAIL(AMP_ERR_ARGUMENT,
                        "`keep_bf16`: no linear layer is called '%s'; an audit lists the model's "
                        "modules",
                        each->text);
    return recipe->precision->is_float8
               ? amp_float8_convert(module, recipe->float8, is_converted, choice)
               : amp_recipe_convert(module, recipe->precision->name, is_converted, choice);
}

static amp_status apply(const model_recipe *recipe, amp_model *model)
{
    amp_scope scope = amp_scope_begin();
    const char *given = recipe->keep_bf16 ? recipe->keep_bf16 : "";
    size_t bytes = strlen(given) + 1;
    char *list = copy_bytes(given, bytes), *rest = NULL;
    layer_choice choice = {allocate((int64_t)bytes, sizeof(pattern)),
                           .keeps_last = !recipe->precision->is_int8};
    if (list && choice.kept) {
        pattern *next = choice.kept;
        for (char *text = strtok_r(list, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest))
            next++->text = text;
        convert(recipe, model->module, &choice);
    }
    free(choice.kept);
    free(list);
    return amp_scope_end(scope);
}

amp_status recipe_begin(amp_model *model, const model_recipe *recipe)
{
    if (model->recipe == recipe)
        return AMP_OK;
    recipe_end(model);
    if (!recipe->precision->has_recipe)
        return AMP_OK;
    TRY(apply(recipe, model));
    model->recipe = recipe;
    return AMP_OK;
}

void recipe_end(amp_model *model)
{
    if (!model->recipe)
        return;
    amp_recipe_remove(model->module);
    model->recipe = NULL;
}
