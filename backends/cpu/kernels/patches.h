/* im2col for a box of output pixels, from images with any strides. */
#ifndef AMPKIT_CPU_KERNELS_PATCHES_H
#define AMPKIT_CPU_KERNELS_PATCHES_H

#include "cpu/kernels/boxes.h"

#define patches_bytes SIMD_NAME(patches_bytes)
#define patches_in_place SIMD_NAME(patches_in_place)
#define patches_gather SIMD_NAME(patches_gather)

/* One group's channels of some images, of 2 or 4 bytes an element, and the window that reads them.
 */
typedef struct patch_source {
    amp_buffer images;
    const int64_t *strides;
    int64_t channels;
    amp_window window;
    /* Within a patch, a channel's taps are together. Else a tap's channels are. */
    bool taps_last;
} patch_source;

/* Whether a pixel's channels are a run in memory. Then `taps_last` must be false. */
static inline bool has_channels_last(const patch_source *source)
{
    return source->channels > 1 && source->strides[DIM_CHANNELS] == 1;
}

static inline int64_t patch_length(const patch_source *source)
{
    return tap_count(&source->window) * source->channels;
}

/* The room that patches_gather() needs for a box of up to so many pixels. */
int64_t patches_bytes(const patch_source *source, int64_t pixels);

/* These give a matrix [pixels, patch length]. The first is false unless the images' own memory is
 * such a matrix, as it is for most 1x1 convolutions. */
bool patches_in_place(const patch_source *source, const pixel_box *box, amp_matmul_operand *matrix);
amp_matmul_operand patches_gather(const patch_source *source, const pixel_box *box, void *room);

#endif
