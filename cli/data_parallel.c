#include "data_parallel.h"

#include "failure.h"
#include "names.h"
#include "ranks.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static amp_comm_info world_info(void)
{
    amp_comm_info info = {.local_size = 1};
    amp_comm_get_info(amp_comm_world(), &info, sizeof info);
    return info;
}

/* ---- Settings ---- */

static const struct {
    const char *name;
    amp_dtype dtype;
} exchanges[] = {{"fp32", AMP_FLOAT32}, {"bf16", AMP_BFLOAT16}, {"fp16", AMP_FLOAT16}};

static const char *exchange_name(int index)
{
    return index < COUNT_OF(exchanges) ? exchanges[index].name : NULL;
}

static bool read_exchange(run_settings *settings)
{
    const char *text = settings->values.of[FLAG_EXCHANGE];
    if (!text)
        return true;
    int index = names_find(exchange_name, text);
    if (index < 0)
        return WRONG_CALL("--exchange takes %s, not '%s'", names_list(exchange_name).text, text);
    settings->exchange = exchanges[index].dtype;
    return settings->exchange != AMP_FLOAT16 || settings->precision->needs_scaler ||
           WRONG_CALL("--exchange fp16 needs the scaler of --precision fp16, or it would lose "
                      "small gradients; try --exchange bf16");
}

static bool check_same(const char *line)
{
    if (amp_comm_check_same(amp_comm_world(), line) == AMP_OK)
        return true;
    const char *message = amp_error_message(), *after_call = strstr(message, ": ");
    return amp_error_code() == AMP_ERR_ARGUMENT && after_call ? WRONG_CALL("%s", after_call + 2)
                                                              : FAIL("%s", message);
}

static bool check_same_flag(const run_settings *settings, flag_id id)
{
    const char *value = settings->values.of[id];
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s--%s%s%s", value ? "" : "no ", flags[id].name,
             value && value[0] ? " " : "", value ? value : "");
    return id == FLAG_DEVICE || id == FLAG_THREADS || check_same(line);
}

/* Each rank loads the optimizer's state itself, and a stale copy on one host would set it apart. */
static bool check_same_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL("%s: %s", path, strerror(errno));
    unsigned char block[1 << 16];
    uLong checksum = 0;
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        checksum = crc32(checksum, block, (uInt)got);
    fclose(file);
    char line[64];
    snprintf(line, sizeof line, "a --resume file with checksum %08lx", checksum);
    return check_same(line);
}

static void choose_device(run_settings *settings)
{
    static char numbered[64];
    amp_device_type_info type;
    if (strchr(settings->device, ':') ||
        amp_device_type_get_info(settings->device, &type, sizeof type) != AMP_OK ||
        type.device_count < 2)
        return;
    snprintf(numbered, sizeof numbered, "%s:%d", type.name,
             world_info().local_rank % type.device_count);
    settings->device = numbered;
}

bool data_parallel_settle(run_settings *settings)
{
    if (!read_exchange(settings))
        return false;
    if (ranks_count() == 1)
        return true;
    for (int id = 0; id < FLAG_COUNT; id++)
        if (!check_same_flag(settings, id))
            return false;
    choose_device(settings);
    return !settings->resume || check_same_file(settings->resume);
}

int32_t data_parallel_threads(const run_settings *settings)
{
    int32_t share = (int32_t)settings->threads / world_info().local_size;
    return settings->threads && share == 0 ? 1 : share;
}

/* ---- Batches ---- */

typedef struct shared_data {
    dataset base;
    dataset *whole;
    amp_replica *replica; /* the run's scope owns it */
    double weight;        /* this rank's part of the latest training batch */
    bool is_training;     /* on the batch that is being made */
} shared_data;

/* Where they do not divide evenly, the first ranks get one more. */
static row_range own_rows(int64_t rows)
{
    int64_t rank = amp_comm_rank(amp_comm_world());
    int64_t each = rows / ranks_count(), spare = rows % ranks_count();
    return (row_range){rank * each + (rank < spare ? rank : spare), each + (rank < spare)};
}

static row_range choose_rows(void *chooser, int64_t rows)
{
    shared_data *self = chooser;
    row_range own = own_rows(rows);
    if (!self->is_training)
        return own;
    self->weight = (double)own.count / (double)rows;
    if (self->replica)
        amp_replica_set_samples(self->replica, own.count);
    return own.count > 0 ? own : (row_range){0, 1};
}

static batch train_batch(dataset *base, int64_t step)
{
    shared_data *self = (shared_data *)base;
    self->is_training = true;
    return self->whole->train_batch(self->whole, step);
}

static batch test_batch(dataset *base, int64_t index)
{
    shared_data *self = (shared_data *)base;
    self->is_training = false;
    return self->whole->test_batch(self->whole, index);
}

static uint64_t fingerprint(const dataset *base)
{
    const dataset *whole = ((const shared_data *)base)->whole;
    return whole->fingerprint(whole);
}

static void close_data(dataset *base)
{
    dataset *whole = ((shared_data *)base)->whole;
    whole->close(whole);
    free(base);
}

static bool check_same_data(const dataset *data)
{
    if (!data->fingerprint)
        return true;
    char line[128];
    snprintf(line, sizeof line,
             "data of %" PRId64 " training batches, with fingerprint %016" PRIx64,
             data->batches_per_epoch, data->fingerprint(data));
    return check_same(line);
}

dataset *data_parallel_share(dataset *whole)
{
    if (!whole || ranks_count() == 1)
        return whole;
    shared_data *self = check_same_data(whole) ? allocate(1, sizeof *self) : NULL;
    if (!self) {
        whole->close(whole);
        return NULL;
    }
    *self = (shared_data){.base = *whole, .whole = whole};
    self->base.train_batch = train_batch;
    self->base.test_batch = test_batch;
    self->base.fingerprint = whole->fingerprint ? fingerprint : NULL;
    self->base.close = close_data;
    whole->choose_rows = choose_rows;
    whole->chooser = self;
    return &self->base;
}

/* ---- Training ---- */

bool data_parallel_begin(const run_settings *settings, const amp_module *network, dataset *data)
{
    if (ranks_count() == 1)
        return true;
    amp_replica_options options;
    amp_replica_options_init(&options, sizeof options);
    options.exchange_dtype = settings->exchange;
    ((shared_data *)data)->replica =
        amp_replica_new(amp_comm_world(), amp_module_get_state(network), &options);
    return succeeded(amp_error_code());
}

double data_parallel_loss(const dataset *data, double loss)
{
    if (ranks_count() == 1)
        return loss;
    double weight = ((const shared_data *)data)->weight;
    double part = weight > 0 ? weight * loss : 0;
    ranks_reduce(&part, 1, AMP_COMM_SUM);
    return part;
}

double data_parallel_bytes_sent(void)
{
    return (double)world_info().gradient_bytes_sent;
}
