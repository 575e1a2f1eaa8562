#!/usr/bin/env bash
# test_pip_layout.sh CMAKE MODULE_BUILD_DIR MAJOR NVRTC CUBLASLT: installs the CUDA module as a wheel
# does, and checks that it takes the libraries from each of the layouts of NVIDIA's packages.
set -euo pipefail

site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
unset LD_LIBRARY_PATH DESTDIR
"$1" --install "$2" --prefix "$site/ampkit" >/dev/null

for folders in "cuda_nvrtc cublas" "cu$3 cu$3"; do
    read -r nvrtc cublas <<<"$folders"
    rm -rf "$site/nvidia"
    mkdir -p "$site/nvidia/$nvrtc/lib" "$site/nvidia/$cublas/lib"
    ln -s "$4" "$site/nvidia/$nvrtc/lib/libnvrtc.so.$3"
    ln -s "$5" "$site/nvidia/$cublas/lib/libcublasLt.so.$3"
    found=$(ldd "$site"/ampkit/lib*/ampkit/cuda.so)
    grep "nvidia/$nvrtc/lib/libnvrtc" <<<"$found"
    grep "nvidia/$cublas/lib/libcublasLt" <<<"$found"
done
