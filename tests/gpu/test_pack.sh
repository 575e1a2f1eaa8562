#!/usr/bin/env bash
# test_pack.sh BUILD_DIR MOCK_DIR failing|passing: packs the build, moves the pack, and runs it
# against the mock driver, with no network where the system lets a user give that up.
set -euo pipefail

script=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../scripts/check-device
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$scratch"

mkdir mine && touch mine/file
if "$script" pack --built "$1" mine; then false; fi
"$script" pack --built "$1" packed
mv packed "moved pack"

offline=(unshare --net --map-root-user)
"${offline[@]}" true 2>/dev/null || offline=()
run() {
    LD_LIBRARY_PATH=$mock AMPKIT_KERNEL_CACHE=$mock/kernels AMPKIT_TEST_PYTHON=false \
        AMPKIT_OPENCL=0 "${offline[@]}" "moved pack/check-device" run --quick --logs logs "$@"
}
mock=$2
# Not the sanitizer, which needs a real driver.
checks='info|conformance|kernels|products|device|llama|gpt|speed'

if [[ $3 == failing ]]; then
    if MOCK_CUDA_FAULT=no_device run --only "$checks"; then false; fi
    [[ $(grep -c ^FAILED logs/summary) == 9 ]]
    grep "sees no GPU" logs/gpt-fp8.log

    LD_DEBUG=libs run --only info 2>/dev/null
    grep "Mock GPU 1" logs/info.log
    grep "calling init: $scratch/moved pack/lib/ampkit/cuda.so" logs/info.log
    if grep "calling init: $1/lib" logs/info.log; then false; fi

    # A toolkit whose sanitizer hangs. It ends at the limit, and with the script.
    mkdir -p toolkit/bin && mkfifo alive
    printf '%s\n' '#!/bin/sh' 'exec >alive; echo started; exec sleep 600' >toolkit/bin/compute-sanitizer
    chmod +x toolkit/bin/compute-sanitizer
    hang=(env PATH="$scratch/toolkit/bin:$PATH" AMPKIT_TEST_PYTHON=false
        "moved pack/check-device" run --logs logs --only sanitizer)
    if "${hang[@]}" --limit 1; then false; fi
    grep "ran past 1 s" logs/summary
    "${hang[@]}" &
    exec 3<alive
    read -r -u 3
    kill $!
    timeout 60 cat <&3
else
    run --only "$checks" cuda:0
    [[ $(grep -c ^passed logs/summary) == 10 ]]
    if grep "mock CUDA: " logs/*.log; then false; fi
fi
