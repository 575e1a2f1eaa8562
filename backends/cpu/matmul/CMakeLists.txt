# The matmul driver and its kernels.
