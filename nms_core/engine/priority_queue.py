"""Picks the best of a set of scores that only fall, without looking at them all.

A wide tree whose leaves hold the bits of the scores, which order as non-negative scores do.
Lowering a score touches only its leaf. The nodes above stay as upper bounds, and are corrected
when they mislead a pick.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, subroutine
from nms_core.engine.sorting import sort_by_key
from nms_core.geometry.bits import float_bits, lowest_bit, signed
from nms_core.model.checks import Floats, Ints

_GONE = -1  # below the bits of every score
_FAN = 16


class Tournament(NamedTuple):
    tree: Ints
    place_at: Ints  # by leaf
    node_of: Ints  # by place


@inner
def _first_leaf(leaves: int) -> int:
    first, room = 1, _FAN
    while room < leaves:
        first, room = first + room, room * _FAN
    return first


@inner
def _best_child(tree: Ints, node: int) -> int:
    best = _GONE
    for child in range(_FAN):
        best = max(best, tree[np.uint64(_FAN * node + 1 + child)])
    return best


@subroutine
def new_tournament(most_at_once: int, places: int) -> Tournament:
    tree = np.empty(_first_leaf(most_at_once) + most_at_once + _FAN, np.int64)
    return Tournament(tree, np.empty(most_at_once, np.int64), np.empty(places, np.int64))


@inner
def lower(tournament: Tournament, place: int, score: float) -> None:
    node = np.uint64(tournament.node_of[np.uint64(place)])
    tournament.tree[node] = float_bits(score)


@inner
def withdraw(tournament: Tournament, place: int) -> None:
    tournament.tree[tournament.node_of[place]] = _GONE


@subroutine
def enter(tournament: Tournament, scores: Floats, ties: Ints, start: int, end: int) -> int:
    """Start afresh with places `start:end`; of equal scores the one with lower `ties` will win."""
    tree, place_at, count = tournament.tree, tournament.place_at, end - start
    for leaf in range(count):
        tree[leaf], place_at[leaf] = ties[start + leaf], start + leaf
    sort_by_key(tree[:count], place_at[:count])
    first_leaf = _first_leaf(count)
    for node in range(first_leaf + count + _FAN):
        tree[node] = _GONE
    for leaf in range(count):
        tournament.node_of[place_at[leaf]] = first_leaf + leaf
        lower(tournament, place_at[leaf], scores[place_at[leaf]])
    for node in range((first_leaf + count - 2) // _FAN, -1, -1):
        tree[node] = _best_child(tree, node)
    return first_leaf


@inner
def take_best(tournament: Tournament, first_leaf: int) -> int:
    """Withdraw the place with the highest score, or give -1 when none is left."""
    tree, node = tournament.tree, signed(0)
    while node < first_leaf:
        best = _best_child(tree, node)
        if best < tree[node]:
            tree[node] = best
            if node:
                node = (node - 1) // _FAN
                continue
        if best == _GONE:
            return -1
        holders = 0
        for child in range(_FAN):
            holders |= (tree[np.uint64(_FAN * node + 1 + child)] == best) << child
        node = _FAN * node + 1 + lowest_bit(holders)
    tree[node] = _GONE
    return int(tournament.place_at[node - first_leaf])
