# RUN: %python %s
"""Registers through control flow. Each kernel runs unpromoted, promoted whole and promoted split."""

import numpy as np
from flytest import NO_PROMOTION, Kernel, Value, opt, pointer, refused, run, run_all, simtest

TO_SSA = [*NO_PROMOTION[:2], "--fly-convert-atom-call-to-ssa-form"]
WHOLE = [*TO_SSA, "--fly-promote-regmem-to-vectorssa"]


def kernel_for(body, element="i32"):
    """`body` gets registers that hold 1 2 3 4 and an integer. The registers are written out."""
    k = Kernel(pointer(element), "i32")
    r, out = k.registers(element, "4:1"), k.view(k.arguments[0], "4:1")
    k.assign(r, out)
    body(k, r, k.arguments[1])
    k.assign(out, r)
    return k


def check(body, expected, promoted=True):
    """`expected` maps the integer to the registers' final contents."""
    k = kernel_for(body)
    assert ("register" not in opt(k, *WHOLE)) == promoted, opt(k, *WHOLE)
    for passes in NO_PROMOTION, WHOLE, None:
        for n, values in expected.items():
            out = np.array([1, 2, 3, 4], np.int32)
            run(k, out, n, passes=passes)
            assert out.tolist() == values, (passes, n, out)


def get(k, r, index):
    return k.op("memref.load", r, index if isinstance(index, Value) else str(index))


def put(k, r, index, value):
    k.do("memref.store", value if isinstance(value, Value) else k.constant(value), r, str(index))


def loop(k, end, name="%i"):
    return k.region(f"scf.for {name} = {k.constant(0)} to {end} step {k.constant(1)} : i32")


def test_a_run_time_index_is_not_index_0():
    def body(k, r, n):
        chained = k.op("add_offset", k.op("add_offset", k.op("get_iter", r), k.tuple("?", n)), "1")
        put(k, r, 1, k.given("ptr.load", "i32", chained))
        put(k, r, 0, get(k, r, k.tuple("?", n)))

    check(body, {2: [3, 4, 3, 4]}, promoted=False)


def test_if_without_else():
    def body(k, r, n):
        with k.region(f"scf.if {k.arith('cmpi ne', n, 0)}"):
            put(k, r, 1, 9)

    check(body, {1: [1, 9, 3, 4], 0: [1, 2, 3, 4]})


def test_for():
    def body(k, r, n):
        with loop(k, n):
            first, second = get(k, r, 0), get(k, r, 1)
            put(k, r, 0, second)
            put(k, r, 1, first)
            put(k, r, 2, k.arith("addi", get(k, r, 2), Value("%i", "i32")))

    check(body, {3: [2, 1, 6, 4], 0: [1, 2, 3, 4]})


def test_while():
    def body(k, r, _):
        with k.region("scf.while : () -> ()", tail="} do {"):
            put(k, r, 3, k.arith("addi", get(k, r, 3), 1))
            k.emit(f"scf.condition({k.arith('cmpi slt', get(k, r, 0), 20)})")
        put(k, r, 0, k.arith("muli", get(k, r, 0), 3))
        k.emit("scf.yield }")

    check(body, {0: [27, 2, 3, 8]})


def test_switches_regions_and_registers_made_inside_a_loop():
    def body(k, r, n):
        with loop(k, k.constant(2)):
            scratch = k.registers("i32", "4:1")
            k.assign(scratch, r)
            with k.region(
                f"scf.index_switch {k.cast('index_cast', n, 'index')} case 1",
                tail="scf.yield } default {",
            ):
                put(k, scratch, 0, k.arith("addi", get(k, r, 0), 10))
            with k.region("scf.execute_region", tail="scf.yield }"):
                put(k, scratch, 3, k.arith("addi", get(k, scratch, 0), get(k, r, 3)))
            k.emit("scf.yield }")
            k.assign(r, scratch)

    check(body, {1: [21, 2, 3, 4], 5: [1, 2, 3, 6]})


def test_branches_between_blocks_out_of_order():
    def body(k, r, n):
        k.emit("cf.br ^head\n^done:\ncf.br ^end\n^head:")
        k.emit(f"cf.cond_br {k.arith('cmpi slt', get(k, r, 0), n)}, ^step, ^done\n^step:")
        put(k, r, 0, k.arith("addi", get(k, r, 0), get(k, r, 1)))
        k.emit("cf.br ^head\n^end:")

    check(body, {6: [7, 2, 3, 4], 0: [1, 2, 3, 4]})


def test_recast_views_alias():
    def body(k, r, n):
        floats = k.view(k.given("recast_iter", "ptr<f32, register>", k.op("get_iter", r)), "4:1")
        bytes_ = k.view(k.given("recast_iter", "ptr<i8, register>", k.op("get_iter", r)), "16:1")
        k.do("memref.store", k.constant(1.0, "f32"), floats, "0")
        with loop(k, n):
            k.do("memref.store", get(k, bytes_, 3), bytes_, "9")

    check(body, {1: [0x3F800000, 2, 0x3F03, 4], 0: [0x3F800000, 2, 3, 4]})


def test_a_callee_or_an_unknown_region_keeps_registers_in_memory():
    def calling(k, r, n):
        k.before = f"""func.func private @set(%r: {r.type}, %n: i32) {{
          %at = fly.static : !fly.int_tuple<2>
          fly.memref.store(%n, %r, %at) : (i32, {r.type}, !fly.int_tuple<2>) -> ()
          return }}"""
        k.emit(f"func.call @set({r}, {n}) : ({r.type}, i32) -> ()")

    def scoped(k, r, n):
        with k.region("memref.alloca_scope"):
            put(k, r, 2, n)

    for body in calling, scoped:
        check(body, {9: [1, 2, 9, 4]}, promoted=False)


def test_views_with_run_time_leaves_are_carried_with_every_leaf():
    k = Kernel(pointer("i32"), pointer("i32"), "i32", "i64")
    out, data, n, stride = k.arguments
    layout = k.op(
        "make_composed_layout", "S<1,0,1>", k.tuple("?", n), k.layout("(4,?):(?{i64},1)", n, stride)
    )
    first = k.op("make_view", data, layout)
    type_ = first.type
    head = f"scf.for %i = {k.constant(0)} to {n} step {k.constant(1)} iter_args(%view = {first}) -> ({type_}) : i32"
    with k.region(head, type_) as last:
        old = k.op("get_layout", Value("%view", type_))
        offset = k.op("int_tuple_add", k.op("composed_get_offset", old), "5")
        moved = k.op("make_composed_layout", "S<1,0,1>", offset, k.op("composed_get_outer", old))
        k.emit(f"scf.yield {k.op('make_view', k.op('add_offset', data, '64'), moved)} : {type_}")
    odd = k.cast("trunci", n, "i1")
    with k.region(
        f"scf.if {odd} -> ({type_})", type_, f"}} else {{ scf.yield {first} : {type_} }}"
    ) as chosen:
        k.emit(f"scf.yield {last} : {type_}")
    selected = k.emit(f"arith.select {odd}, {chosen}, {last} : {type_}", type_)
    k.emit(f"cf.br ^next({selected} : {type_})\n^next(%final: {type_}):")
    k.assign(k.view(out, "4:1"), k.op("slice", Value("%final", type_), "(*,1)"))
    result = np.zeros(4, np.int32)
    run(k, result, np.arange(256, dtype=np.int32), 3, np.int64(7))
    x = 3 + 15 + 1 + 7 * np.arange(4)
    simtest.same(result, 64 + (x ^ (x >> 1 & 1)), "offsets")


def test_pointers_and_atoms_with_state_are_carried():
    k = Kernel(pointer("i32"), pointer("i32"), "i32")
    atom = k.copy_atom("!fly_rocdl.cdna3.buffer_copy<32>", 32)
    tiled = k.op("make_tiled_copy", atom, "(1,1):(0,0)", "[1]")
    source = k.buffer(k.arguments[1])
    types = f"{tiled.type}, {source.type}"
    head = f"scf.for %i = {k.constant(0)} to {k.arguments[2]} step {k.constant(1)} iter_args(%copy = {tiled}, %from = {source}) -> ({types}) : i32"
    with k.region("%ends:2 = " + head):
        i, at = Value("%i", "i32"), Value("%from", source.type)
        k.do("copy", Value("%copy", tiled.type), k.view(at, "1:1"), k.row(k.arguments[0], 1, i))
        again = k.op(
            "make_tiled_copy", k.set(atom, "soffset", k.constant(100)), "(1,1):(0,0)", "[1]"
        )
        k.emit(f"scf.yield {again}, {k.op('add_offset', at, '4')} : {types}")
    out = np.zeros(3, np.int32)
    run(k, out, np.arange(256, dtype=np.int32), 3)
    assert out.tolist() == [0, 104, 108]


def test_narrow_floats_are_integers_in_llvm():
    k = Kernel(pointer("f8E5M2"), "i32", "f8E5M2")
    out, r = k.view(k.arguments[0], "4:1"), k.registers("f8E5M2", "4:1")
    head = f"scf.for %i = {k.constant(0)} to {k.arguments[1]} step {k.constant(1)} iter_args(%x = {k.op('memref.load_vec', out)}) -> (vector<4xf8E5M2>) : i32"
    with k.region(head, "vector<4xf8E5M2>") as carried:
        k.do("memref.store_vec", Value("%x", "vector<4xf8E5M2>"), r)
        k.do("memref.store", k.arguments[2], r, "2")
        k.emit(f"scf.yield {k.op('memref.load_vec', r)} : vector<4xf8E5M2>")
    k.do("memref.store_vec", carried, out)
    assert "f8E" not in opt(k, *WHOLE, "--convert-fly-to-rocdl")
    assert "f8E" not in opt(k, "--fly-pipeline=target=gfx1100")
    data = np.array([1, 2, 3, 4], np.uint8)
    run(k, data, 1, np.uint8(77), chip="gfx1100")
    assert data.tolist() == [1, 2, 77, 4]


def test_registers_outside_their_allocation_are_an_error_at_the_users_line():
    k = kernel_for(lambda k, r, _: put(k, r, 4, 0))
    line = refused("reaches outside its 4 registers, from element 4", k)
    assert "fly.memref.store" in str(k).split("\n")[line - 1]


run_all(globals())
