"""Every .mlir, .ll, .test, .c or .py file under test/ is a test, except in Inputs folders."""

import os

import lit.formats

config.name = "Fly"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".ll", ".test", ".c", ".py"]
config.excludes = ["Inputs", "lit.cfg.py", "Fuzz", "Install", "Peers"]
config.test_source_root = os.path.join(config.fly_source, "test")
config.test_exec_root = os.path.join(config.fly_build, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.fly_build, "bin"),
        os.path.join(config.fly_build, "test", "bin"),
        config.llvm_tools,
        os.environ["PATH"],
    ]
)
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

if config.sanitizers:
    config.available_features.add("sanitizers")
    # LLVM's libraries are not instrumented, so they never undo what their inline code poisons.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:exitcode=99"
    config.environment["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=99"
    # Nor can ThreadSanitizer see their atomics, so it must not judge their calls of libc.
    config.environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1:exitcode=99"

sanitize = f"-fsanitize={config.sanitizers}" if config.sanitizers else ""
cuda_double = "%root/test/Runtime/Inputs/cuda-double.c -I%root/lib -I%root/include"
config.substitutions += [
    ("%cuda-double", f"clang -Wall -Werror -shared -fPIC {cuda_double}"),
    ("%cc", f"clang -Wall -Wextra -Werror {sanitize} -I{config.fly_source}/include"),
    ("%python", os.path.join(config.fly_source, "build", "env", "test", "bin", "python")),
    ("%inputs", os.path.join(config.test_source_root, "Inputs")),
    ("%root", config.fly_source),
    ("%build", config.fly_build),
    ("%llvm-libs", config.llvm_libraries),
]
