"""Fit the weights that choose a crowded page's main content, and write them into the package.

    pip install -e '.[dev,train]'
    WCXB_PAGES=wcxb-dev.jsonl.xz python -m benchmarks.fit_main_content

Run it after any change to the boxes, the rules or the features. It never sees the pages that
`benchmarks/extraction.py` scores.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.wcxb import Sample, samples, words
from webcrawler.extract.main_content import measured
from webcrawler.extract.main_content.boxes import Box
from webcrawler.extract.main_content.declared import Declared, declared_by
from webcrawler.extract.main_content.features import (
    FADING,
    Vocabulary,
    features_of,
    names_of,
    words_of,
)
from webcrawler.extract.main_content.model import LEAF_UNIT, WEIGHTS
from webcrawler.extract.main_content.rules import boxes_by_rule
from webcrawler.extract.markdown.visible import keep_visible
from webcrawler.read.dom import Dom

FOLDS = 5
MIN_DOMAINS = 8  # A word that fewer use would be a rule for those sites.
RUN = 4  # Words in a row that place a text in the reference.
TREES = 80
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": 16,
    "learning_rate": 0.11,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.4,
    "lambda_l2": 50,
    "max_bin": 32,
    "deterministic": True,
    "verbose": -1,
}


class Example(NamedTuple):
    group: int
    boxes: list[Box]
    by_rule: set[Box]
    declared: Declared
    labels: list[float]  # For each box with text: the share of its words that are content.
    weights: list[float]

    @property
    def fold(self) -> int:
        return self.group // 3 % FOLDS


def example_of(sample: Sample) -> Example:
    document = Dom(sample.html)
    body = document.tree.find("body")
    declared = declared_by(document)
    keep_visible(body, document.budget)
    boxes = measured(body, document.budget)
    by_rule = boxes_by_rule(boxes)
    texts = [words(box.text) for box in boxes if box.text]
    # The score is a mean over pages, so a word counts for less on a long one.
    size = len(words(sample.text)) + sum(len(words(box.text)) for box in by_rule) + 20
    weights = [((len(text) + 1) / size) ** 0.75 for text in texts]
    return Example(sample.group, boxes, by_rule, declared, labels_of(texts, sample.text), weights)


def labels_of(texts: list[list[str]], reference: str) -> list[float]:
    wanted, flat = words(reference), [word for text in texts for word in text]
    runs = {tuple(wanted[n : n + RUN]) for n in range(len(wanted))}
    lines = {tuple(words(line)) for line in reference.splitlines()} - {()}
    covered = np.zeros(len(flat))
    for n in range(len(flat)):
        if tuple(flat[n : n + RUN]) in runs:
            covered[n : n + RUN] = 1
    parts = np.split(covered, np.cumsum([len(text) for text in texts]))
    labels = [
        1.0 if tuple(text) in lines else part.sum() / max(len(text), 1)
        for text, part in zip(texts, parts, strict=False)
    ]
    # What the page says twice and the reference once is content only once.
    unclaimed = Counter(wanted)
    for n in sorted(range(len(texts)), key=lambda n: (-round(labels[n], 1), -len(texts[n]))):
        if labels[n]:
            available = (Counter(texts[n]) & unclaimed).total() / len(texts[n])
            labels[n] = available if labels[n] >= 0.5 else min(labels[n], available)
            if labels[n] > 0.5:
                unclaimed -= Counter(texts[n])
    return labels


def terms_of(box: Box) -> Counter[str]:
    terms = Counter(f"words {word}" for word in words_of(box))
    above, share = box, 1.0
    while above:
        terms.update({f"names {name}": share for name in names_of(above)})
        above, share = above.parent, share * FADING
    return terms


def fit_vocabulary(examples: list[Example]) -> Vocabulary:
    rows = [(e.group, terms_of(box)) for e in examples for box in e.boxes if box.text]
    domains = defaultdict(set)
    for group, terms in rows:
        for term in terms:
            domains[term].add(group)
    common = {term for term, groups in domains.items() if len(groups) >= MIN_DOMAINS}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform({t: row[t] for t in row if t in common} for _, row in rows)
    labels, weights = targets(examples)
    regression = LogisticRegression(fit_intercept=False, max_iter=1000)
    regression.fit(matrix, labels > 0.5, sample_weight=weights * len(examples) / len(rows))
    tables = {"names": {}, "words": {}}
    for term, weight in zip(vectorizer.feature_names_, regression.coef_[0].round(2), strict=True):
        table, word = term.split(" ", 1)
        if abs(weight) > 0.01:
            tables[table][word] = float(weight)
    return Vocabulary(**tables)


def targets(examples: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    weights = np.concatenate([example.weights for example in examples])
    return np.concatenate([example.labels for example in examples]), weights / weights.mean()


def fit_trees(examples: list[Example]) -> list[Any]:
    # The trees must learn how far to trust the words on sites that the words weren't fitted on.
    unseen = [fit_vocabulary([e for e in examples if e.fold != fold]) for fold in range(FOLDS)]
    rows = [
        row for e in examples for row in features_of(e.boxes, e.by_rule, e.declared, unseen[e.fold])
    ]
    labels, weights = targets(examples)
    data = lightgbm.Dataset(np.array(rows, float), labels, weight=weights)
    trees = lightgbm.train(BOOSTING, data, TREES).dump_model()["tree_info"]
    return [stored(tree["tree_structure"]) for tree in trees]


def stored(node: dict[str, Any]) -> Any:
    if "leaf_value" in node:
        return round(node["leaf_value"] / LEAF_UNIT)
    branches = map(stored, (node["left_child"], node["right_child"]))
    return [node["split_feature"], float(f"{node['threshold']:.5g}"), *branches]


def main() -> None:
    examples = [example for example in map(example_of, samples(set_aside=False)) if example.labels]
    weights = {
        "credit": "Fitted on pages of WCXB 1.0 by Murrough Foley, "
        "https://creativecommons.org/licenses/by/4.0/",
        **fit_vocabulary(examples)._asdict(),
        "trees": fit_trees(examples),
    }
    Path(str(WEIGHTS)).write_text(json.dumps(weights, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
