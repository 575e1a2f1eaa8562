/* A stand-in for NVIDIA's driver, so that the CUDA back end's host code runs with no GPU. It
 * refuses what NVIDIA's documentation forbids, and says why on standard error. It shows that ampkit
 * keeps those rules as they are written here, and nothing about real hardware.
 *
 * It also takes the place of the calls of NVRTC and cuBLASLt that need a device. Descriptors are
 * still made by the real cuBLASLt. MOCK_CUDA_FAULT is "no_device", "old_driver", "busy", "lost",
 * "no_algorithm", or "plain_algorithms", which has none for float8 or a bias. */
#ifndef AMPKIT_TESTS_GPU_MOCK_H
#define AMPKIT_TESTS_GPU_MOCK_H

#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cuda.h>
#include <nvrtc.h>
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdio.h>

#define REQUIRE_OR(failure, rule)                                                                  \
    do {                                                                                           \
        if (!(rule)) {                                                                             \
            fprintf(stderr, "mock CUDA: %s needs %s\n", __func__, #rule);                          \
            return failure;                                                                        \
        }                                                                                          \
    } while (0)

bool mock_has_fault(const char *name);

/* The calling thread's, or NULL. */
CUcontext mock_context(void);
int mock_architecture(void);

/* Whether the current context has memory left for a module, or for cuBLASLt. */
bool mock_has_room(void);

/* Whether these bytes lie in one allocation of the current context. */
bool mock_owns(const void *address, size_t bytes);

/* Carries out the uploads that wait on the stream. False unless it is the current context's. */
bool mock_catch_up(CUstream stream);

/* What stands for a cubin: a shared object for the host, made by the C++ compiler. */
typedef struct mock_image {
    size_t size;
    int architecture;
    char object[];
} mock_image;

#endif
