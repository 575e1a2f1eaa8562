#include "tensor/generator.h"

#include "base/integer.h"
#include "base/object.h"
#include "base/scope.h"
#include "base/thread.h"

struct amp_generator {
    object object;
    random_stretch next; /* under the global lock */
};

static amp_generator default_generator;

amp_generator *amp_default_generator(void)
{
    return &default_generator;
}

void amp_manual_seed(uint64_t seed)
{
    amp_generator_set_state(&default_generator, seed, 0);
}

amp_generator *amp_generator_new(uint64_t seed)
{
    amp_generator *generator = object_new(sizeof *generator, object_holds_nothing);
    if (generator)
        generator->next.seed = seed;
    return scope_adopt(generator);
}

random_stretch generator_take(amp_generator *generator, int64_t words)
{
    global_lock();
    random_stretch taken = generator->next;
    generator->next.position += (uint64_t)ceil_div(words, 4);
    global_unlock();
    return taken;
}

amp_status amp_generator_get_state(const amp_generator *generator, uint64_t *seed,
                                   uint64_t *position)
{
    TRY(require_handle(generator, "generator_get_state", "the generator"));
    TRY(require_pointer(seed, "generator_get_state", "the place for the seed"));
    TRY(require_pointer(position, "generator_get_state", "the place for the position"));
    global_lock();
    *seed = generator->next.seed;
    *position = generator->next.position;
    global_unlock();
    return AMP_OK;
}

amp_status amp_generator_set_state(amp_generator *generator, uint64_t seed, uint64_t position)
{
    TRY(require_handle(generator, "generator_set_state", "the generator"));
    global_lock();
    generator->next = (random_stretch){seed, position};
    global_unlock();
    return AMP_OK;
}
