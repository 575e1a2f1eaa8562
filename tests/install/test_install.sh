#!/usr/bin/env bash
# test_install.sh BUILD_DIR: installs it, moves the installation, and uses it from there.
set -euo pipefail

consumer=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/consumer
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
unset LD_LIBRARY_PATH DESTDIR

prefix=$scratch/moved/elsewhere
"$CMAKE" --install "$1" --prefix "$scratch/installed" >/dev/null
mkdir "$scratch/moved"
mv "$scratch/installed" "$prefix"
cd "$scratch"

# The build tree is still there, and must not be what makes a program run.
uses_moved_library() {
    local library
    library=$(ldd "$1" | awk '$1 ~ /^libampkit\.so/ { print $3 }')
    [[ $(realpath "$library") == "$prefix"/* ]]
}

check_consumer() {
    uses_moved_library "$1"
    [[ $("$1") == "bfloat16 16" ]]
}

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
if ((HAS_PROGRAM)); then
    uses_moved_library "$prefix/bin/ampkit"
    [[ $("$prefix/bin/ampkit" --version) == "ampkit $("$PKG_CONFIG" --modversion ampkit)" ]]
    "$prefix/bin/ampkit" compare --model recipe --width 16 --steps 2
fi

warnings="-Wall -Wextra -Wpedantic -Werror"
read -ra cflags <<<"$warnings ${CFLAGS:-} $("$PKG_CONFIG" --cflags ampkit)"
read -ra libs <<<"$("$PKG_CONFIG" --libs ampkit)"
c=("$CC" -std=c11 "${cflags[@]}" -x c)
cxx=("${CXX:-c++}" -std=c++11 "${cflags[@]}" -x c++)

for header in "$prefix"/include/ampkit/*.h; do
    echo "#include <ampkit/${header##*/}>" >alone
    "${c[@]}" -fsyntax-only alone
    "${cxx[@]}" -fsyntax-only alone
done

"${c[@]}" "$consumer/consumer.c" -o from_c "${libs[@]}"
check_consumer ./from_c

if [[ -f $PKG_CONFIG_PATH/ampkit-train.pc ]]; then
    read -ra libs <<<"$("$PKG_CONFIG" --libs ampkit-train)"
    "${c[@]}" "$consumer/../../../examples/finetune.c" -o finetune "${libs[@]}"
    uses_moved_library ./finetune
    [[ $(./finetune ./absent data out 2>&1) == *absent* ]]
fi

CXXFLAGS=${CFLAGS:-} "$CMAKE" -S "$consumer" -B with_cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
"$CMAKE" --build with_cmake
check_consumer with_cmake/consumer
