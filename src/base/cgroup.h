/* The limits that control groups, of version 1 or 2, put on this process. Each is the least over
 * its own group and those above it, and INFINITY if none has one. `root` is put before every path:
 * "" but in tests. */
#ifndef AMPKIT_BASE_CGROUP_H
#define AMPKIT_BASE_CGROUP_H

/* In CPUs: 2.5 is 250 ms of CPU time in every 100. */
double cgroup_cpu_quota(const char *root);

/* In bytes. The page cache does not count as used, since the kernel would drop it. */
double cgroup_memory_left(const char *root);

#endif
