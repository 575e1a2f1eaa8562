#include "base/options.h"

#include "base/error.h"

#include <string.h>

/* No struct comes near this, so a larger size is uninitialised memory. */
enum { MAX_STRUCT_BYTES = 4096 };

static bool is_plausible(size_t size)
{
    return size > sizeof(size_t) && size <= MAX_STRUCT_BYTES;
}

void sized_init(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    if (!theirs || their_size < sizeof(size_t))
        return;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
    memcpy(theirs, &their_size, sizeof their_size);
}

amp_status sized_write(const char *call, void *theirs, size_t their_size, const void *ours,
                       size_t our_size)
{
    TRY(require_pointer(theirs, call, "the struct to fill in"));
    if (!is_plausible(their_size))
        return FAIL(AMP_ERR_ARGUMENT, "%s: %zu is not the size of the struct; pass its sizeof",
                    call, their_size);
    sized_init(theirs, their_size, ours, our_size);
    return AMP_OK;
}

amp_status sized_read(const char *call, void *ours, size_t our_size, const void *theirs)
{
    if (!theirs)
        return AMP_OK;
    size_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (!is_plausible(their_size))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: the struct's size field is %zu; prepare it with its initialiser first",
                    call, their_size);
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return FAIL(AMP_ERR_UNSUPPORTED, "%s: a field is set that ampkit %s does not know",
                        call, amp_version());
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return AMP_OK;
}
