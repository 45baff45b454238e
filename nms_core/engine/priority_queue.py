"""Picks the best of a set of scores that only fall, without looking at them all.

A wide tree whose leaves hold the bits of the scores, which order as non-negative scores do.
Lowering a score touches only its leaf. The nodes above stay as upper bounds, and are corrected
when they mislead a pick.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import float_bits, inner, lowest_bit, signed, subroutine, unsigned
from nms_core.engine.sorted_candidates import SortedCandidates
from nms_core.engine.sorting import sort_by_key
from nms_core.model.checks import Ints

_GONE = -1  # below the bits of every score
_FAN = 16
_FIRST_LEAF, _WAITING = range(2)


class PriorityQueue(NamedTuple):
    tree: Ints
    state: Ints  # the node at which the leaves start, and how many ranks are waiting
    rank_at: Ints  # by leaf
    node_of: Ints  # by rank


@inner
def _inner_nodes(leaves: int) -> int:
    nodes, width = 1, _FAN
    while width < leaves:
        nodes, width = nodes + width, width * _FAN
    return nodes


@inner
def _best_child(tree: Ints, node: int) -> int:
    best = _GONE
    for child in range(_FAN):
        best = max(best, tree[unsigned(_FAN * node + 1 + child)])
    return best


@subroutine
def queue_for(candidates: SortedCandidates) -> PriorityQueue:
    count = len(candidates.rows)
    tree, state = np.empty(_inner_nodes(count) + count + _FAN, np.int64), np.zeros(2, np.int64)
    return PriorityQueue(tree, state, np.empty(count, np.int64), np.empty(count, np.int64))


@inner
def lower_score(queue: PriorityQueue, rank: int, score: float) -> None:
    queue.tree[unsigned(queue.node_of[unsigned(rank)])] = float_bits(score)


@inner
def withdraw(queue: PriorityQueue, rank: int) -> None:
    queue.tree[queue.node_of[rank]] = _GONE
    queue.state[_WAITING] -= 1


@inner
def any_waiting(queue: PriorityQueue) -> bool:
    return queue.state[_WAITING] > 0


@subroutine
def fill(queue: PriorityQueue, candidates: SortedCandidates, ranks: range) -> None:
    """Start afresh with these ranks. Of equal scores, the lower entry will come first."""
    tree, rank_at, count = queue.tree, queue.rank_at, len(ranks)
    for leaf, rank in enumerate(ranks):
        tree[leaf], rank_at[leaf] = candidates.entries[rank], rank
    sort_by_key(tree[:count], rank_at[:count])
    first_leaf = _inner_nodes(count)
    queue.state[_FIRST_LEAF], queue.state[_WAITING] = first_leaf, count
    for node in range(first_leaf + count + _FAN):
        tree[node] = _GONE
    for leaf in range(count):
        queue.node_of[rank_at[leaf]] = first_leaf + leaf
        lower_score(queue, rank_at[leaf], candidates.scores[rank_at[leaf]])
    for node in range((first_leaf + count - 2) // _FAN, -1, -1):
        tree[node] = _best_child(tree, node)


@inner
def pop_best(queue: PriorityQueue) -> int:
    """Withdraw the rank with the highest score and give it. One must be waiting."""
    tree, first_leaf, node = queue.tree, queue.state[_FIRST_LEAF], signed(0)
    while node < first_leaf:
        best = _best_child(tree, node)
        if best < tree[node]:
            tree[node] = best
            if node:
                node = (node - 1) // _FAN
                continue
        holders = 0
        for child in range(_FAN):
            holders |= int(tree[unsigned(_FAN * node + 1 + child)] == best) << child
        node = _FAN * node + 1 + lowest_bit(holders)
    rank = queue.rank_at[node - first_leaf]
    withdraw(queue, rank)
    return rank
