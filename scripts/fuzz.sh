#!/usr/bin/env bash
# Runs each fuzzer for some seconds: fuzz.sh SECONDS [NAME...]
# Inputs are kept between runs in build/fuzz/corpus, and a failing one is saved in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=$1
shift
[ $# -gt 0 ] || set -- types programs modules kernels
scripts/build.sh fuzz --target "${@/#/fuzz-}"
scripts/python-env.sh test test/requirements.txt
corpus=build/fuzz/corpus
build/env/test/bin/python -B test/Fuzz/seeds.py $corpus

# LLVM's libraries are not instrumented, so they never undo what their inline code poisons.
export ASAN_OPTIONS=allow_user_poisoning=0
export PATH=/usr/lib/llvm-22/bin:$PATH
for name in "$@"; do
  "build/fuzz/test/bin/fuzz-$name" "$corpus/$name" -dict=$corpus/dictionary -max_total_time="$seconds" \
    -timeout=25 -max_len=16384 -artifact_prefix="build/fuzz/$name-" -verbosity=0 -print_funcs=0 -print_final_stats=1
done
