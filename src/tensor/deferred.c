#include "tensor/deferred.h"

#include "base/thread.h"

#include <unistd.h>

static launch_queue *open_queues; /* under the global lock */

/* A running queue's own launches use its memory freely. So no thread ever holds two locks. */
static _Thread_local bool is_running_queue;

void launch_queue_open(launch_queue *self, amp_status (*run)(launch_queue *self))
{
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->run = run;
    self->process = getpid();
    global_lock();
    self->next = open_queues;
    open_queues = self;
    global_unlock();
}

amp_status launch_queue_close(launch_queue *self)
{
    amp_status status = launch_queue_run(self, NULL);
    global_lock();
    launch_queue **link = &open_queues;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    global_unlock();
    return status;
}

/* The launches get an error record of their own, since they must run even where a later op has
 * already failed. */
static amp_status run_apart(launch_queue *self)
{
    const trace_hooks *hooks = thread_trace_hooks;
    thread_trace_hooks = NULL;
    is_running_queue = true;
    callback_frame outside;
    callback_enter(&outside);
    amp_scope scope = amp_scope_begin();
    self->run(self);
    amp_status status = scope_close(scope);
    callback_leave(&outside);
    is_running_queue = false;
    thread_trace_hooks = hooks;
    return status == AMP_OK ? AMP_OK : FAIL(status, "%s", amp_error_message());
}

amp_status launch_queue_run(launch_queue *self, const storage *used)
{
    pthread_mutex_lock(&self->lock);
    bool is_due =
        used ? pointer_map_find(&self->by_storage, used) >= 0 : self->by_storage.count > 0;
    amp_status status = is_due ? run_apart(self) : AMP_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* A reference to the open queue with the lowest address above `after`, or NULL. Walking them in
 * that order misses none, whichever are closed meanwhile. */
static launch_queue *next_queue(uintptr_t after)
{
    pid_t process = getpid(); /* the threads of a forked child's parent are gone */
    launch_queue *found = NULL;
    global_lock();
    for (launch_queue *queue = open_queues; queue; queue = queue->next)
        if (queue->process == process && (uintptr_t)queue > after &&
            (!found || (uintptr_t)queue < (uintptr_t)found))
            found = queue;
    amp_retain(found);
    global_unlock();
    return found;
}

void storage_run_queues(const storage *memory)
{
    uintptr_t done = 0;
    for (launch_queue *queue = NULL; !is_running_queue && (queue = next_queue(done));) {
        launch_queue_run(queue, memory);
        done = (uintptr_t)queue;
        amp_release(queue);
    }
}

amp_status storage_compute(const storage *memory)
{
    if (memory->state == STORAGE_DEFERRED)
        storage_run_queues(memory);
    if (memory->state == STORAGE_READY || is_running_queue)
        return AMP_OK;
    device_note_missing_operand();
    return FAIL(AMP_ERR_STATE, "a tensor has no value, since the compiled call that was to "
                               "compute it failed");
}

storage *storage_hold(storage *memory)
{
    amp_retain(memory);
    memory->holds++;
    return memory;
}

void storage_let_go(storage *memory)
{
    if (memory)
        memory->holds--;
    amp_release(memory);
}
