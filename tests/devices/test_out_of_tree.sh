#!/usr/bin/env bash
# test_out_of_tree.sh BUILD_DIR: builds a copy of the example back end against an installation, and
# runs the whole conformance suite and the installed program on it.
set -euo pipefail

example=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../examples/backend
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
unset LD_LIBRARY_PATH DESTDIR
cd "$scratch"

"$CMAKE" --install "$1" --prefix "$scratch/prefix" >/dev/null
cp -r "$example" source
"$CMAKE" -S source -B built -DCMAKE_PREFIX_PATH="$scratch/prefix" -DCMAKE_BUILD_TYPE=Release >/dev/null
"$CMAKE" --build built

"$1/lib/ampkit-conformance" --backend built/toy.so --device toy:1

if ((HAS_PROGRAM)); then
    run=(--backend built/toy.so --device toy --model recipe --width 16 --batch-size 4 --steps 2)
    prefix/bin/ampkit train "${run[@]}" --json | grep -E '"precision": ?"bf16"' >/dev/null
    prefix/bin/ampkit compare "${run[@]}" --precision fp16
fi
