# A thin front to CMake. Every target first installs what it lacks.

.PHONY: build test test-sanitize lint format clean

build:
	@scripts/build.sh release

test: build
	@scripts/run-tests.sh build

test-sanitize:
	@scripts/build.sh sanitize
	@scripts/run-tests.sh build/sanitize

lint: build
	@scripts/lint.sh

format:
	@scripts/lint.sh --fix

clean:
	rm -rf build
