# A thin front to CMake. Every target first installs what it lacks.

.PHONY: build demo test test-sanitize test-peers test-kernels fuzz bench lint format clean
.PHONY: test-nvidia test-threads test-leaks test-install package reference bench-nvidia

DEMO = kernels/gemm/gemm
FUZZ_SECONDS = 120

build:
	@scripts/build.sh release

demo: build
	build/bin/fly compile $(DEMO).mlir --target gfx942 -o build/gemm.hsaco
	build/bin/fly report $(DEMO).mlir --target gfx942
	build/bin/fly-check $(DEMO).py

test: build
	@scripts/run-tests.sh build

test-sanitize:
	@scripts/build.sh sanitize
	@scripts/run-tests.sh build/sanitize

test-peers: build
	@scripts/python-env.sh peers test/Peers/requirements.txt
	@scripts/python-env.sh torch test/Peers/torch-requirements.txt
	@/usr/lib/llvm-22/bin/lit -sv build/test/Peers

test-kernels: build
	build/bin/fly-check kernels --full

test-nvidia: build
	@scripts/python-env.sh test test/requirements.txt
	@FLY_TEST_DEVICE=cuda /usr/lib/llvm-22/bin/lit -sv build/test/Nvidia build/test/Runtime/device-functions.py
	build/bin/fly-check kernels --device cuda --compare --full

test-threads:
	@scripts/build.sh threads --target test-embedding-threads
	@/usr/lib/llvm-22/bin/lit -sv build/threads/test/Embedding/threads.c

test-leaks: build
	build/test/bin/test-embedding-leaks 1000 examples/saxpy.mlir test/Inputs/typed-ir/gemm_f16_mfma16.mlir

package: build
	@scripts/package.sh

test-install: package
	@scripts/python-env.sh test test/requirements.txt
	@scripts/install-packages.sh g++ git
	@/usr/lib/llvm-22/bin/lit -sv -j 1 build/test/Install

reference: build
	scripts/reference.sh build > build/reference.md
	cp build/reference.md docs/reference.md
	@scripts/python-env.sh test test/requirements.txt
	PYTHONPATH=python build/env/test/bin/python -B scripts/operators.py > build/operators.md
	cp build/operators.md docs/operators.md

fuzz:
	@scripts/fuzz.sh $(FUZZ_SECONDS)

bench: build
	@scripts/python-env.sh bench bench/requirements.txt
	@PYTHONPATH=python build/env/bench/bin/python -B bench/run.py $(BENCH)

bench-nvidia: build
	@scripts/python-env.sh nvidia bench/nvidia/requirements.txt
	@PYTHONPATH=python build/env/nvidia/bin/python -B bench/nvidia/compare.py $(BENCH)

lint: build
	@scripts/lint.sh

format:
	@scripts/lint.sh --fix

clean:
	rm -rf build
