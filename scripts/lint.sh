#!/usr/bin/env bash
# clang-format and clang-tidy on C and C++, ruff on Python, mypy on Python outside test/.
# With --fix, only reformats.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh clang-format-22 clang-tidy-22 git libamdhip64-dev
scripts/python-env.sh lint scripts/lint-requirements.txt
tools=build/env/lint/bin

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
tidy() { xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build --quiet "$@"; }

if [ "${1:-}" = --fix ]; then
  files '*.c' '*.cpp' '*.h' '*.hpp' | xargs -0 clang-format-22 -i
  $tools/ruff format --quiet
  exit
fi

files '*.c' '*.cpp' '*.h' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
$tools/ruff check --quiet
$tools/ruff format --quiet --check
files '*.py' ':!test' | xargs -0 -r $tools/mypy --strict --no-error-summary
# The example includes a header that `fly compile` writes.
files '*.c' ':!examples' | tidy
# That check misreads a lambda in MLIR's own headers.
files '*.cpp' | tidy --checks=-clang-analyzer-core.StackAddressEscape
echo "Lint is clean."
