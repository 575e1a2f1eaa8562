#include "tensor/generator.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/thread.h"

struct amp_generator {
    object object;
    random_range next; /* under the global lock */
};

static amp_generator default_generator;
static amp_generator mask_generator; /* only its address counts */
static uint64_t mask_salt;           /* under the global lock */
static _Thread_local draw_tap *innermost_tap;

amp_generator *amp_default_generator(void)
{
    return &default_generator;
}

amp_generator *generator_for_masks(amp_generator *generator)
{
    return generator == &default_generator ? &mask_generator : generator;
}

void generator_set_rank(int32_t rank)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* so that seeds of seed + rank stay apart */
    global_lock();
    mask_salt = golden_ratio * (uint64_t)rank;
    global_unlock();
}

void amp_manual_seed(uint64_t seed)
{
    amp_generator_set_state(&default_generator, seed, 0);
}

amp_generator *amp_generator_new(uint64_t seed)
{
    TRACE_HOOK(graph_break("it makes a generator"));
    amp_generator *generator = object_new(sizeof *generator, object_holds_nothing);
    if (generator)
        generator->next.seed = seed;
    return scope_adopt(generator);
}

static random_range advance(amp_generator *generator, int64_t words)
{
    bool is_mask = generator == &mask_generator;
    random_range *next = is_mask ? &default_generator.next : &generator->next;
    global_lock();
    random_range taken = *next;
    taken.seed ^= is_mask ? mask_salt : 0;
    next->position += (uint64_t)ceil_div(words, 4);
    global_unlock();
    return taken;
}

static random_range take_through(draw_tap *tap, amp_generator *generator, int64_t words)
{
    if (!tap)
        return advance(generator, words);
    draw_log *log = tap->log;
    if (tap->replays && tap->next < log->count)
        return log->stretches[tap->next++];
    if (tap->replays) /* it has run past what was recorded, and the result is not used */
        return (random_range){0};
    random_range taken = take_through(tap->outer, generator, words);
    if (RESERVE(log->stretches, log->capacity, log->count + 1) == AMP_OK)
        log->stretches[log->count++] = taken;
    else
        log->incomplete = true;
    return taken;
}

random_range generator_take(amp_generator *generator, int64_t words)
{
    random_range taken = take_through(innermost_tap, generator, words);
    TRACE_HOOK(drew(generator, words, taken.seed, taken.position));
    return taken;
}

void generator_tap(draw_tap *tap, draw_log *log, bool replays)
{
    *tap = (draw_tap){.log = log, .replays = replays, .outer = innermost_tap};
    innermost_tap = tap;
}

void generator_untap(const draw_tap *tap)
{
    innermost_tap = tap->outer;
}

amp_status generator_fill(amp_tensor *draws, random_range rng_range, bool normal)
{
    if (!draws)
        return error_last();
    amp_random_launch launch = {sizeof launch,  tensor_buffer(draws), tensor_numel(draws),
                                rng_range.seed, rng_range.position,   normal};
    device *where = tensor_device(draws);
    return launch.count > 0 ? DEVICE_CALL(where, random, &launch) : AMP_OK;
}

amp_status amp_generator_get_state(const amp_generator *generator, uint64_t *seed,
                                   uint64_t *position)
{
    TRY(require_handle(generator, "generator_get_state", "the generator"));
    TRY(require_pointer(seed, "generator_get_state", "the pointer for the seed"));
    TRY(require_pointer(position, "generator_get_state", "the pointer for the position"));
    TRACE_HOOK(graph_break("it reads a generator's state"));
    global_lock();
    *seed = generator->next.seed;
    *position = generator->next.position;
    global_unlock();
    return AMP_OK;
}

amp_status amp_generator_set_state(amp_generator *generator, uint64_t seed, uint64_t position)
{
    TRY(require_handle(generator, "generator_set_state", "the generator"));
    TRACE_HOOK(graph_break("it seeds a generator"));
    for (const draw_tap *tap = innermost_tap; tap; tap = tap->outer)
        if (tap->replays) /* the first run has had its effect */
            return AMP_OK;
    global_lock();
    generator->next = (random_range){seed, position};
    global_unlock();
    return AMP_OK;
}
