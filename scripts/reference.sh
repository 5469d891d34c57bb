#!/usr/bin/env bash
# Prints what docs/reference.md should hold: reference.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

llvm=/usr/lib/llvm-22
(cd include && printf 'include "%s"\n' Fly/*.td) |
  $llvm/bin/llvm-tblgen --dump-json -Iinclude -I$llvm/include | "$1/bin/fly-reference"
