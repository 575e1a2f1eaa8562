/* The one lock, fork(), and clean-up when a thread ends. */
#ifndef AMPKIT_BASE_THREAD_H
#define AMPKIT_BASE_THREAD_H

/* Guards the few process-wide tables. Held only briefly, never twice, and never
 * across a callback. It survives fork(). */
void global_lock(void);
void global_unlock(void);

/* Call these around a call into a library whose locks would stay held in a forked child. Another
 * thread's fork() waits for its end. They do not nest, and must not be called with the global lock
 * held. */
void fork_hold_off(void);
void fork_allow(void);

/* Runs `cleanup` when the calling thread ends. Asking again changes nothing. */
void thread_on_exit(void (*cleanup)(void));

#endif
