#!/usr/bin/env bash
# Installs the toolchain, then configures and builds one CMake preset: build.sh PRESET [ARG...]
set -euo pipefail
cd "$(dirname "$0")/.."

preset=$1
shift
packages=(cmake ninja-build clang-22 lld-22 liblld-22-dev llvm-22-dev llvm-22-tools
  libmlir-22-dev mlir-22-tools zlib1g-dev libzstd-dev libjansson-dev python3)
folder=build
if [ "$preset" != release ]; then
  packages+=(libclang-rt-22-dev)
  folder=build/$preset
fi

scripts/install-packages.sh "${packages[@]}"
[ -f "$folder/build.ninja" ] || cmake --preset "$preset" --log-level=WARNING
cmake --build --preset "$preset" -j "$(nproc)" "$@"
