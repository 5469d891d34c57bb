#!/bin/sh
# LLVM 22's own mlir-opt, with libFly.so as a dialect and pass plugin: mlir-opt-plugin.sh FILE CHIP
set -eu

library=$(pkg-config --variable=libdir fly)/libFly.so
# A plugin's passes are known only inside --pass-pipeline.
exec mlir-opt-22 "$1" --load-dialect-plugin="$library" --load-pass-plugin="$library" \
  --pass-pipeline="builtin.module(fly-pipeline{target=$2})"
