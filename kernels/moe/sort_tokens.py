"""A stable sort of (token, slot) pairs by expert, into padded runs."""

from routing_reference import capacity, routes, sort

from fly.task import Task, Trial, f32, i32


def sort_tokens(
    t: Trial, counts: tuple[int, ...], experts: int, topk: int, block: int, spare: int = 0
) -> None:
    kernel = t.compile(EXPERTS=experts, TOPK=topk, BM=block)
    for m in counts:
        ids, weights = routes(t, m, experts, topk)
        ids[3::7, -1], ids[5::11, 0] = -1, experts
        blocks = capacity(m, experts, topk, block) + spare
        outputs = (
            t.output(blocks * block, i32),
            t.output(blocks * block, f32),
            t.output(blocks, i32),
        )
        totals = t.output(2, i32)
        kernel(*outputs, totals, ids, weights)

        references = sort(ids, weights, experts, block)
        t.expect(totals, [len(references[0]), m])
        for output, reference in zip(outputs, references, strict=True):
            t.expect(output[: len(reference)], reference)
        # Each block of the grid reads all the ids, once.
        kernel.limit_array(ids, global_bytes_read=-(-ids.size // 4096) * ids.nbytes)
        kernel.limit_array(weights, global_bytes_read=weights.nbytes)


task = Task()
task.case(sort_tokens, (0, 1, 77, 1100), 257, 9, 32).covers("t/moe_sorting")
task.case(sort_tokens, (130,), 5, 2, 80, spare=2)
task.case(sort_tokens, (16,), 8, 2, 16, spare=-1).refused("the outputs are too short")
task.case(sort_tokens, (3, 4096), 256, 8, 16).full()
task.case(sort_tokens, (5000,), 1, 1, 1).full()
task.case(sort_tokens, (300,), 1024, 16, 128).full()
task.case(sort_tokens, (8192,), 256, 8, 32).timed()
