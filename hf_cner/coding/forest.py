"""LightGBM's trees as arrays, so that a saved coder starts without importing it."""

from typing import Any, NamedTuple

import numpy as np

from hf_cner.model.compiling import compiled

DEPTH = 5
_FORKS = 2**DEPTH - 1


class Forest(NamedTuple):
    """Full binary trees, a row each. The children of node n are 2n + 1 and 2n + 2."""

    features: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray

    @classmethod
    def from_dump(cls, trees: list[dict[str, Any]]) -> "Forest":
        forest = cls(
            np.zeros((len(trees), _FORKS), np.uint32),
            np.zeros((len(trees), _FORKS)),
            np.zeros((len(trees), _FORKS + 1)),
        )

        def copy(tree: int, place: int, node: dict[str, Any]) -> None:
            if place >= _FORKS:
                forest.leaves[tree, place - _FORKS] = node["leaf_value"]
                return
            forest.features[tree, place] = node.get("split_feature", 0)
            forest.thresholds[tree, place] = node.get("threshold", 0)
            copy(tree, 2 * place + 1, node.get("left_child", node))  # an early leaf fills all below it
            copy(tree, 2 * place + 2, node.get("right_child", node))

        for number, tree in enumerate(trees):
            copy(number, 0, tree["tree_structure"])
        return forest

    def predict(self, rows: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(rows))
        _add_leaves(self, rows, sums)
        return sums


@compiled
def _add_leaves(forest: Forest, rows: np.ndarray, sums: np.ndarray) -> None:
    features, thresholds, leaves = forest
    for tree in range(len(features)):
        for row in range(len(rows)):
            node = 0
            for _ in range(DEPTH):
                node = 2 * node + 1 + (rows[row, features[tree, node]] > thresholds[tree, node])
            sums[row] += leaves[tree, node - _FORKS]
