/* The layout of a training state, which docs/files.md describes. Files outlive releases: a name
 * here never changes its meaning, and loading goes on accepting every earlier version. */
#ifndef AMPKIT_IO_TRAINING_FORMAT_H
#define AMPKIT_IO_TRAINING_FORMAT_H

#include "optim/algorithm.h"
#include "tensor/list.h"

#include <ampkit/training_state.h>

#include <inttypes.h>

#define OWN_METADATA "ampkit."
#define VERSION_KEY OWN_METADATA "training_state"
#define VERSION_TEXT "2"
#define VERSION_WITHOUT_CHECKSUM "1"

#define WEIGHTS "model."
#define EXTRA "extra."
#define POSITION "position"
#define SCALER "scaler."
#define GENERATOR "generator."

/* Formats of prefixes. They take the optimizer's number, then a group's or a weight's name. */
#define OPTIMIZER "optimizer.%" PRId64 "."
#define SCHEDULE OPTIMIZER "schedule."
#define GROUP OPTIMIZER "group.%" PRId64 "."
#define PARAMETER OPTIMIZER "parameter.%s."

enum { MAX_NAME_BYTES = 1024 };
typedef struct entry_name {
    char text[MAX_NAME_BYTES];
} entry_name;

/* printf(). A name that does not fit records an error, which the caller's scope makes stick. */
entry_name name_of(const char *format, ...) PRINTF_LIKE(1);

/* A struct's member that is stored as a tensor with no dimensions, which keeps every bit. */
typedef struct field {
    const char *name;
    size_t offset;
    amp_dtype dtype;
    bool optional; /* it is left out while it is 0, which is its default */
} field;

typedef struct generator_state {
    uint64_t seed, position;
} generator_state;

/* Each ends with a NULL name. They are for an amp_optimizer_options, an amp_schedule, an
 * amp_scaler_state and a generator_state. */
extern const field group_fields[], schedule_fields[], scaler_fields[], generator_fields[];

/* Reads the caller's struct, and checks that it names real parts. */
amp_status training_state_read(const char *call, amp_training_state *ours,
                               const amp_training_state *theirs);

/* The name that a tensor is stored under: of several, the first in sorted order. NULL if it is
 * not among the weights. */
const char *weight_name(const amp_list *weights, const amp_tensor *tensor);

#endif
