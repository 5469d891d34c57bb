"""What the compiler's Python tests share: writing typed Fly IR briefly, compiling it, running it."""

import atexit
import contextlib
import functools
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "Sim" / "Inputs"))
import simtest

CHIPS = simtest.CHIPS
NO_PROMOTION = ["--fly-rewrite-func-signature", "--fly-layout-lowering", "--convert-fly-to-rocdl"]


def full(short):
    """A type from its short form: `(4,?)`, `4:1`, `[4|8]`, `S<1,2,3>`, `ptr<...>`, or a builtin."""
    if re.match(r"!|vector|index|[su]?i\d|b?f\d", short):
        return short
    if re.match(r"[a-z_]+<", short):
        return "!fly." + short
    if " o " in short:
        return f"!fly.composed_layout<{short}>"
    kinds = {"[": "tile", "S": "swizzle", "C": "coord_swizzle"}
    return f"!fly.{kinds.get(short[0], 'layout' if ':' in short else 'int_tuple')}<{short}>"


@functools.cache
def _server():
    pipe = subprocess.PIPE
    server = subprocess.Popen(["infer-types"], stdin=pipe, stdout=pipe, text=True)
    atexit.register(server.communicate)
    return server


def op_name(op):
    return op if op.startswith("fly") else "fly." + op


def infer(op, types, attributes=""):
    """The result type, or `error: ...`."""
    fields = [op_name(op), "{" + attributes + "}", *map(full, types)]
    print("\t".join(fields), file=_server().stdin, flush=True)
    answer = _server().stdout.readline().strip()
    assert answer, f"infer-types died on {fields}"
    return answer


def tool(*command, text=""):
    """Runs a tool on standard input. It may fail, but only in the orderly way."""
    result = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    assert result.returncode in (0, 1), f"{command}: {result.returncode}\n{result.stderr}\n{text}"
    return result


def output(*command, text="", warning=None):
    result = tool(*command, text=text)
    assert result.returncode == 0, f"{result.stderr}\n{text[:6000]}"
    assert warning in result.stderr if warning else not result.stderr, result.stderr
    return result.stdout


def opt(text, *passes):
    return output("fly-opt", *passes, text=str(text))


def compile_to(form, text, chip="gfx942", warning=None):
    command = ["fly", "compile", "-", "--target", chip, "--emit", form, "-o", "-"]
    return output(*command, text=str(text), warning=warning)


def refused(message, text, chip="gfx942"):
    """Compiling fails, and the first error has a line, a column and the message."""
    result = tool("fly", "compile", "-", "--target", chip, "-o", "/dev/null", text=str(text))
    first = result.stderr.split("\n")[0]
    assert result.returncode == 1, f"accepted, but expected: {message}\n{text}"
    assert re.match(r"<stdin>:\d+:\d+: error: ", first) and message in first, f"{message}\n{first}"
    return int(first.split(":")[1])


def run(text, *arguments, chip="gfx942", passes=None, warning=None, **options):
    """Compiles a module and simulates it; arrays are updated in place. Returns what it printed."""
    source = opt(text, *passes) if passes else text
    options.setdefault("block", 1)
    return simtest.run(compile_to("llvm", source, chip, warning), chip, *arguments, **options)


class Value:
    def __init__(self, name, type_):
        self.name, self.type = name, type_

    def __str__(self):
        return self.name


class Kernel:
    """Builds one kernel. Result types are inferred, so the tests check what the kernels compute."""

    def __init__(self, *types, name="test"):
        self.name, self.lines, self.before = name, [], ""
        self.arguments = [Value(f"%arg{i}", full(t)) for i, t in enumerate(types)]

    def function(self):
        arguments = ", ".join(f"{a}: {a.type}" for a in self.arguments)
        body = "\n".join(self.lines)
        return (
            f"{self.before}\ngpu.func @{self.name}({arguments}) kernel {{\n{body}\ngpu.return\n}}"
        )

    def __str__(self):
        return module(self)

    def emit(self, text, type_=None):
        """Any op, with a result if it has a type."""
        result = Value(f"%v{len(self.lines)}", full(type_)) if type_ else None
        self.lines.append(f"{result} = {text}" if result else text)
        return result

    @contextlib.contextmanager
    def region(self, head, type_=None, tail="}"):
        yield self.emit(head + " {", type_)
        self.emit(tail)

    def given(self, op, type_, *operands, attributes=""):
        names, types = ", ".join(map(str, operands)), ", ".join(o.type for o in operands)
        result = full(type_) if type_ else "()"
        return self.emit(
            f'"{op_name(op)}"({names}) {{{attributes}}} : ({types}) -> {result}', type_
        )

    def do(self, op, *operands, attributes=""):
        self.given(op, None, *self.values(operands), attributes=attributes)

    def op(self, op, *operands, attributes=""):
        operands = self.values(operands)
        type_ = infer(op, [o.type for o in operands], attributes)
        assert not type_.startswith("error"), type_
        return self.given(op, type_, *operands, attributes=attributes)

    def values(self, operands):
        """Strings among operands are static values."""
        return [self.given("static", o) if isinstance(o, str) else o for o in operands]

    def constant(self, value, type_="i32"):
        return self.emit(f"arith.constant {value} : {type_}", type_)

    def arith(self, op, x, y):
        y = y if isinstance(y, Value) else self.constant(y, x.type)
        if op.startswith("cmp"):
            return self.emit(f"arith.{op}, {x}, {y} : {x.type}", "i1")
        return self.emit(f"arith.{op} {x}, {y} : {x.type}", x.type)

    def cast(self, op, x, type_):
        return self.emit(f"arith.{op} {x} : {x.type} to {type_}", type_)

    def tuple(self, text, *leaves):
        return self.given("make_int_tuple", text, *leaves)

    def layout(self, text, *leaves):
        shape, stride = text.split(":")
        count = shape.count("?")
        parts = self.tuple(shape, *leaves[:count]), self.tuple(stride, *leaves[count:])
        return self.op("make_layout", *parts)

    def view(self, pointer, layout, *leaves):
        return self.op("make_view", pointer, self.layout(layout, *leaves) if leaves else layout)

    def thread(self):
        return self.cast("index_cast", self.emit("gpu.thread_id x", "index"), "i32")

    def registers(self, element, layout):
        type_ = f"memref<{element}, register, {layout}>"
        return self.given("memref.alloca", type_, *self.values([layout]))

    def shared(self, element, size):
        entries = f"dictAttrs = {{allocBytes = {size}, allocAlign = 16}}"
        return self.given("make_ptr", f"ptr<{element}, shared, align<16>>", attributes=entries)

    def buffer(self, pointer, size=0xFFFFFFFF, flags=0x27000):
        size = size if isinstance(size, Value) else self.constant(size, "i64")
        type_ = pointer.type.replace("global", "#fly_rocdl.buffer_desc")
        return self.given(
            "make_ptr", type_, pointer, self.constant(0, "i16"), size, self.constant(flags)
        )

    def copy_atom(self, operation, bits):
        type_ = f"copy_atom<{full(operation)}, {bits}>"
        return self.given("make_copy_atom", type_, attributes=f"valBits = {bits} : i32")

    def mma_atom(self, operation):
        return self.given("make_mma_atom", f"mma_atom<{full(operation)}>")

    def set(self, atom, field, value):
        return self.op("atom.set_value", atom, value, attributes=f'field = "{field}"')

    def partition(self, operand, mma, tensor, thread):
        attributes = f"operand_id = #fly<mma_operand {operand}>"
        return self.op("tiled_mma.partition", mma, tensor, thread, attributes=attributes)

    def assign(self, destination, source):
        self.do("memref.store_vec", self.op("memref.load_vec", source), destination)

    def row(self, pointer, length, index):
        """`length` consecutive elements, the index-th such run."""
        return self.op(
            "slice", self.view(pointer, f"({length},1024):(1,{length})"), self.tuple("(*,?)", index)
        )


def module(*kernels):
    functions = "\n".join(k.function() for k in kernels)
    return (
        f"module attributes {{gpu.container_module}} {{ gpu.module @kernels {{{functions}\n}} }}\n"
    )


def pointer(element, alignment=16):
    return f"ptr<{element}, global, align<{alignment}>>"


def run_all(namespace):
    """Calls every test_ function, and reports all that fail."""
    tests = {name: test for name, test in namespace.items() if name.startswith("test_")}
    failed = []
    for name, test in tests.items():
        try:
            test()
        except AssertionError as error:
            failed.append(name)
            sys.excepthook(type(error), error, error.__traceback__)
    assert tests and not failed, failed
