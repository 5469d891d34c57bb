# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""Named barriers, mbarriers and the barrier of a cluster: what they order, and how they fail."""

from hopper import (
    arrive,
    arrive_at,
    call,
    cluster_sync,
    expect,
    init,
    mbarrier,
    once,
    read,
    roles,
    set_up,
    sync,
    wait,
    write,
)
from simtest import NVIDIA, fails, launch, rng, run


def check(message, warps, counts=(1,), block=128, start=None, end=(), **options):
    ir = roles([set_up(*counts), sync()] if start is None else start, warps, end)
    if message:
        fails(message, ir, NVIDIA, block=block, **options)
    else:
        run(ir, NVIDIA, block=block, **options)


check(None, {3: [write(0), sync(1, 64, "arrive")], 0: [sync(1, 64), read(0)]})
check("LDS race", {3: [sync(1, 64), write(0)], 0: [write(0), sync(2, 32), sync(1, 64), read(0)]})
check("LDS race", {0: [write(0), sync(1, 64)], 1: [sync(1, 64)], 2: [read(0)]})
check("LDS race", {0: [write(0), sync(1, 64)], 1: [sync(1, 64, "arrive"), read(0)]})
check("waits for 96 threads, but only 64", {0: [sync(1, 96)], 2: [sync(1, 96)]})
check("wave 3 ended here", {range(3): [sync()]})
check("for 96 threads here, but for 64", {0: [sync(1, 64)], 1: [sync(1, 96)]})
check("there is no barrier 16", {0: [sync(16, 32)]})
check("multiple of 32, not 48", {0: [sync(1, 48)]})
check("arrives at barrier 1 again", {0: [sync(1, 64, "arrive"), sync(1, 64)]})
check("divergent barrier", {0: [once(sync(1, 32))]})

check(None, {3: [write(0), arrive(0)], 0: [wait(0, 0), read(0)]})
check(None, {0: [wait(0, 1)]})
check(None, {0: [arrive(0, 2), wait(0, 0)], 1: [arrive(0)]}, [3])
check("LDS race", {0: [arrive(0), write(0)], 1: [wait(0, 0), read(0)]})
check("LDS race", {0: [write(0), arrive(0)], 1: [wait(0, 0), wait(1, 1)], 2: [read(0)]}, [1, 1])
check("never completes: it lacks 1 of 2 arrivals", {0: [wait(0, 0)], 1: [arrive(0)]}, [2])
check("lacks 0 of 1 arrivals, and 64 bytes", {0: [expect(0, 64), wait(0, 0)]})
check("too many arrivals", {0: [expect(0, 64), arrive(0)]})
check("uninitialised mbarrier: byte 8 of @barriers", {0: [arrive(1)]})
check("uninitialised mbarrier", {0: [call("mbarrier.inval.shared", mbarrier(0)), arrive(0)]})
check("counts from 1 to 1048575 arrivals, not 0", {}, [0])
check("LDS race", {0: [init(0, 1)], 1: [arrive(0)]}, start=[])

# A test that fails returns, so a warp may poll a barrier that only it can complete.
POLL = f"""%state = call i64 @llvm.nvvm.mbarrier.arrive.shared({mbarrier(0)})
  %early = call i1 @llvm.nvvm.mbarrier.test.wait.shared({mbarrier(0)}, i64 %state)
  call i64 @llvm.nvvm.mbarrier.arrive.shared({mbarrier(0)})
  %late = call i1 @llvm.nvvm.mbarrier.test.wait.shared({mbarrier(0)}, i64 %state)
  %right = icmp ult i1 %early, %late
  call void @llvm.assume(i1 %right)"""
check(None, {0: [POLL]}, [64])

# Of many readers, any one that does not report back is found, though the others read later.
for late in (None, 1, 2, 3, 4, 5):
    readers = {i: [wait(0, 0), sync(i, 32), sync(i, 32), read(0), arrive(1)] for i in range(1, 6)}
    if late:
        readers[late] = [wait(0, 0), arrive(1), read(0)]
    writer = {0: [write(0), arrive(0), wait(1, 0), write(0)]}
    check(late and "LDS race", writer | readers, [1, 5], block=192)

CLUSTER = {"grid": 2, "cluster": 2, "block": 64}
together = {"start": [set_up(1), cluster_sync()], **CLUSTER}
check(None, {0: [arrive_at(1, 0)], 3: [wait(0, 0)]}, **together)
check(None, {0: [arrive_at(1, 0)]}, end=[cluster_sync()], **together)
check("workgroup (1,0,0) can end before this arrival", {0: [arrive_at(1, 0)]}, **together)
check("never completes", {0: [arrive_at(0, 0)], 3: [wait(0, 0)]}, **together)
check("names workgroup 2 of a cluster of 2", {0: [arrive_at(2, 0)]}, **together)
check("wave 1 of workgroup (1,0,0) never reaches", {range(3): [cluster_sync()]}, **together)
check("at which it has not arrived", {0: [call("barrier.cluster.wait")]}, **together)
check("again without a wait", {0: [call("barrier.cluster.arrive")] * 2}, **together)
check("LDS race", {3: [arrive_at(0, 0)]}, end=[cluster_sync()], **CLUSTER)
check("holds none in the other workgroup", {0: [arrive_at(1, 0)]}, block=32, grid=2, cluster=2)
check("more than 8 workgroups", {}, grid=9, cluster=9)

# Random messages between warps. There is a race just where the graph of what happens before what
# leaves two accesses unordered.
verdicts = []
for _ in range(60):
    warps, past, accesses, barriers = {i: [] for i in range(4)}, [set() for _ in range(4)], [], 0
    races, last = False, 0
    for _ in range(5):
        who, writes = int(rng.integers(4)), rng.random() < 0.4
        for sender in {last, *rng.integers(4, size=2).tolist()} - {who}:
            if rng.random() < 0.85:
                named = barriers > 0 and rng.random() < 0.5
                warps[sender].append(sync(barriers, 64, "arrive") if named else arrive(barriers))
                warps[who].append(sync(barriers, 64) if named else wait(barriers, 0))
                past[who] |= past[sender]
                barriers += 1
        races |= any((writes or w) and i not in past[who] for i, w in enumerate(accesses))
        past[who].add(len(accesses))
        accesses.append(writes)
        warps[who].append(write(0) if writes else read(0))
        last = who
    ir = roles([set_up(*[1] * 16), write(0), sync()], warps)
    report = launch(ir, NVIDIA, block=128).stderr
    assert ("LDS race" in report) if races else not report, report + ir
    verdicts.append(races)
assert 10 < sum(verdicts) < 50
