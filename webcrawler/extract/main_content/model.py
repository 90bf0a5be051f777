"""Boosted decision trees that give each box its chance of being content.

`benchmarks/fit_main_content.py` writes the weights, from pages of WCXB 1.0 by Murrough Foley
(CC BY 4.0).
"""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from importlib.resources import files
from operator import and_, getitem, or_
from typing import Any

from .features import Vocabulary, chance

WEIGHTS = files(__package__) / "weights.json"
LEAF_UNIT = 1 / 256  # A leaf's log-odds are stored as a whole multiple of this.


class Model:
    """A tree is a leaf's value, or [feature, threshold, tree if at most that, tree if above].

    Walking a hundred trees for each box would cost more than the rest of the page. So every leaf
    is a bit of one long number, and each range of a feature has the mask of the leaves that it
    allows. Together a row's masks leave one leaf of each tree.
    """

    def __init__(self, weights: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary(weights["names"], weights["words"])
        self._leaves: list[int] = []
        self._splits: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for tree in weights["trees"]:
            self._add(tree)
        splits = [self._splits[feature] for feature in range(max(self._splits) + 1)]
        self._thresholds = [sorted({split[0] for split in some}) for some in splits]
        self._masks = list(map(self._masks_by_range, self._thresholds, splits))
        # The sum of the chosen leaves is taken one binary digit at a time.
        lowest = min(self._leaves)
        self._base = lowest * len(weights["trees"])
        self._digits = [
            sum(((value - lowest) >> digit & 1) << n for n, value in enumerate(self._leaves))
            for digit in range((max(self._leaves) - lowest).bit_length())
        ]

    def chance_of(self, row: Sequence[float]) -> float:
        chosen = reduce(and_, map(getitem, self._masks, map(bisect_left, self._thresholds, row)))
        total = self._base
        for digit, leaves in enumerate(self._digits):
            total += (chosen & leaves).bit_count() << digit
        return chance(total * LEAF_UNIT)

    def _add(self, tree: int | list[Any]) -> int:
        """Return the mask of the tree's leaves."""
        if isinstance(tree, int):
            self._leaves.append(tree)
            return 1 << len(self._leaves) - 1
        feature, threshold, *branches = tree
        low, high = map(self._add, branches)
        self._splits[feature].append((threshold, low, high))
        return low | high

    def _masks_by_range(
        self, thresholds: list[float], splits: list[tuple[float, int, int]]
    ) -> list[int]:
        masks, every_leaf = [], 2 ** len(self._leaves) - 1
        for top in [*thresholds, float("inf")]:
            barred = (high if top <= threshold else low for threshold, low, high in splits)
            masks.append(every_leaf & ~reduce(or_, barred, 0))
        return masks


@cache
def fitted_model() -> Model:
    return Model(json.loads(WEIGHTS.read_bytes()))
