#!/usr/bin/env bash
# Runs the lit suite of one build folder and ends with the counts: run-tests.sh FOLDER [LIT_ARG...]
set -uo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
scripts/python-env.sh test test/requirements.txt || exit
# The tests of the HIP device are skipped without the first.
scripts/install-packages.sh libamdhip64-dev pkgconf
results=$folder/test/results.json
rm -f "$results"
/usr/lib/llvm-22/bin/lit -sv -j "$(nproc)" -o "$results" "$folder/test" "$@"
status=$?

count() { grep -cE "\"code\": \"($1)\"" "$results"; }
echo "$(count PASS) passed, $(count 'FAIL|UNRESOLVED|TIMEOUT|XPASS') failed, $(count UNSUPPORTED) skipped"
exit $status
