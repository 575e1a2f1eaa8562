#!/usr/bin/env bash
# Configures the source tree $1 against made-up old releases of each optional dependency. Each must
# be named and left out, and be taken once it is new enough.
set -euo pipefail

source=$1 cmake=${CMAKE:-cmake}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p bin lib/pkgconfig include/{CL,oneapi/dnnl}
touch include/{dnnl.h,CL/cl.h,cuda_runtime.h} lib/lib{dnnl,OpenCL,clblast,cudart,cuda,nvrtc,cublasLt}.so

onednn() { printf '#define DNNL_VERSION_%s %s\n' MAJOR "$1" MINOR "$2" >include/oneapi/dnnl/dnnl_version.h; }
package() { printf 'Name: %s\nDescription:\nVersion: %s\n' "$1" "$2" >"lib/pkgconfig/$1.pc"; }

onednn 2 2
echo "int CLBlastSgemm();" >include/clblast_c.h
package libcurl 7.47.0
package libcrypto 1.0.2g
printf '#!/bin/sh\necho "Cuda compilation tools, release 11.5, V11.5.119"\n' >bin/nvcc
chmod +x bin/nvcc
package mpi-c 1.6.5
printf 'Cflags: -I%s/include\nLibs: -lm\n' "$work" >>lib/pkgconfig/mpi-c.pc
cat >include/mpi.h <<'END'
#define MPI_VERSION 2
#define MPI_SUBVERSION 1
#define MPI_Init(argc, argv) 0
#define MPI_Finalize() 0
END

configure() {
    PKG_CONFIG_PATH=$work/lib/pkgconfig:${PKG_CONFIG_PATH:-} "$cmake" -S "$source" -B build \
        -DCMAKE_PREFIX_PATH="$work" -DCUDAToolkit_ROOT="$work" -DMPI_SKIP_COMPILER_WRAPPER=ON \
        >log 2>&1 || fail "CMake failed"
    "$cmake" --build build --target help >targets
}
fail() { cat log && echo "$1" >&2 && exit 1; }
says() { grep -qF "$1" log || fail "CMake did not say: $1"; }
builds() { grep -qE "\\bampkit_$1(:|\$)" targets; }

configure
says "Skipping oneDNN 2.2: ampkit needs 2.4 or later"
says "Skipping an old CLBlast: ampkit needs 1.4 or later"
says "Building OpenCL without CLBlast"
says "Skipping libcurl 7.47.0: ampkit needs 7.58 or later"
says "Skipping libcrypto 1.0.2g: ampkit needs 1.1 or later"
says "Skipping CUDA 11.5.119: ampkit needs 12 or later"
says "Skipping MPI 2.1: ampkit needs 3.0 or later"
for module in onednn curl cuda mpi; do
    ! builds $module || fail "the $module module would be built"
done
builds program || fail "the program would not be built"

onednn 2 10
echo "int CLBlastSgemmWithTempBuffer();" >>include/clblast_c.h
package libcurl 7.58.0
package libcrypto 1.1.0
configure
! grep -E "oneDNN|CLBlast|libcurl|libcrypto" log || fail "a release that will do was skipped"
for module in onednn curl; do
    builds $module || fail "the upgrade for the $module module was not noticed"
done
