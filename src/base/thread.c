#include "base/thread.h"

#include <pthread.h>

enum { MAX_CLEANUPS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* fork() takes the write lock. Writers have priority, or busy readers would starve it. */
static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_key_t exit_key;
static _Thread_local void (*cleanups[MAX_CLEANUPS])(void);

void global_lock(void)
{
    pthread_mutex_lock(&lock);
}

void global_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void fork_hold_off(void)
{
    pthread_rwlock_rdlock(&fork_gate);
}

void fork_allow(void)
{
    pthread_rwlock_unlock(&fork_gate);
}

/* A child must not inherit a lock from a thread that it does not have. */
static void before_fork(void)
{
    pthread_rwlock_wrlock(&fork_gate);
    global_lock();
}

static void after_fork_in_parent(void)
{
    global_unlock();
    pthread_rwlock_unlock(&fork_gate);
}

/* The lock records its writer's thread id, which the child does not share. */
static void after_fork_in_child(void)
{
    global_unlock();
    fork_gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void run_cleanups(void *unused)
{
    (void)unused;
    for (int i = MAX_CLEANUPS - 1; i >= 0; i--) {
        void (*cleanup)(void) = cleanups[i];
        cleanups[i] = NULL;
        if (cleanup)
            cleanup();
    }
}

__attribute__((constructor)) static void prepare_threads(void)
{
    pthread_key_create(&exit_key, run_cleanups);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void thread_on_exit(void (*cleanup)(void))
{
    for (int i = 0; i < MAX_CLEANUPS && cleanups[i] != cleanup; i++) {
        if (!cleanups[i]) {
            cleanups[i] = cleanup;
            pthread_setspecific(exit_key, (void *)cleanups);
            return;
        }
    }
}
