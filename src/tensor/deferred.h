/* Queues of the launches that a compiled call has deferred. A queue is flushed before the delay
 * could be observed: when any thread reads one of its results, or changes one of its inputs. */
#ifndef AMPKIT_TENSOR_DEFERRED_H
#define AMPKIT_TENSOR_DEFERRED_H

#include "base/pointer_map.h"
#include "tensor/tensor.h"

#include <pthread.h>
#include <sys/types.h>

/* The start of its owner's struct. */
typedef struct launch_queue {
    object object;
    pthread_mutex_t lock;   /* guards `by_storage`, and the owner's list of launches */
    pointer_map by_storage; /* all that the launches read or write */
    /* Runs them all, and empties `by_storage`. The lock is held. */
    amp_status (*run)(struct launch_queue *self);
    pid_t process;
    struct launch_queue *next;
} launch_queue;

/* Other threads can find a queue between these two. Closing runs it. */
void launch_queue_open(launch_queue *self, amp_status (*run)(launch_queue *self));
amp_status launch_queue_close(launch_queue *self);

/* With `used` not NULL, only if it uses that memory. */
amp_status launch_queue_run(launch_queue *self, const storage *used);

/* A queue's reference to memory, which storage_is_unique() does not count. */
storage *storage_hold(storage *memory);
void storage_let_go(storage *memory);

#endif
