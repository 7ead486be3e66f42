"""Operators in an order in which each runs after those that it depends on."""

import heapq
from collections import defaultdict

from tosa_schema.migrations.control_flow import captures
from tosa_schema.migrations.draft import Block, Draft


def sort_operators(draft: Draft) -> None:
    """Sort every block, moving as little as possible. Operators on a cycle go last."""
    captured = captures(draft)
    for block in draft.blocks:
        needs = _dependencies(block, captured)
        if all(other < index for index, others in enumerate(needs) for other in others):
            continue
        order = _stable_order(needs)
        block.operators = [block.operators[index] for index in order]
        if order != sorted(order):
            draft.note("the operators of a block were sorted")


def _dependencies(block: Block, captured: dict[Block, list[str]]) -> list[set[int]]:
    producers = {name: index for index, op in enumerate(block.operators) for name in op.outputs}
    last_access: dict[str, int] = {}
    inputs, needs = set(block.inputs), []
    for index, op in enumerate(block.operators):
        taken = [
            name for branch in op.branches.values() if branch for name in captured.get(branch, ())
        ]
        others = set()
        for name in op.inputs + taken + op.outputs:
            if block.tensor(name).is_variable:  # its reads and writes keep the file's order
                others.add(last_access.get(name, index))
                last_access[name] = index
            elif name in producers and name not in inputs:
                others.add(producers[name])
        needs.append(others - {index})
    return needs


def _stable_order(needs: list[set[int]]) -> list[int]:
    waiting = [len(others) for others in needs]
    followers = defaultdict(list)
    for index, others in enumerate(needs):
        for other in others:
            followers[other].append(index)
    ready = [index for index, count in enumerate(waiting) if not count]
    order = []
    while ready:
        order.append(index := heapq.heappop(ready))
        for follower in followers[index]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower)
    return order + [index for index, count in enumerate(waiting) if count]
