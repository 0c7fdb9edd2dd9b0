"""Fits user/hotspot/leaf_weights.inc to the programs that are set aside for tuning. The model is in leaf_model.c.

Usage: python3 -m bench.leaf_weights DIRECTORY. The examples are kept there, and only missing ones are collected.
"""

import collections
import itertools
import json
import sys
from pathlib import Path

import numpy
import scipy.sparse

from bench import leaves
from support import jdks
from support.paths import ROOT

UNITS, WEIGHT_SCALE = 16, 64  # as in leaf_model.c
VOTES = numpy.resize(numpy.float32([1, -1]), UNITS)
PASSES, BATCH, STEP, DECAY, DROPOUT = 20, 256, 0.005, 1e-4, 0.15
HOTTEST = 100  # A pc counts by the root of its samples, up to this many, so that no one loop decides.

# A program, a JDK, seconds of CPU to warm up, and options. JDK 8's C2 scrambles its own records (JDK-8201516).
RUNS = (
    ("javac", 11, 35),
    ("javac", 21, 50),
    ("javac", 25, 40),
    ("javac", 21, 6, "-XX:TieredStopAtLevel=3"),
    ("h2", 17, 20),
    ("h2", 21, 25),
    ("h2", 25, 18),
    ("h2", 21, 4, "-XX:TieredStopAtLevel=1"),
    ("lucene", 21, 30),
    ("lucene", 25, 25, "-XX:+UseParallelGC"),
    ("lucene", 17, 5, "-XX:TieredStopAtLevel=1"),
)


def collect(directory):
    """Yields each sampled pc's example with its number of samples."""
    directory.mkdir(parents=True, exist_ok=True)
    for program, version, warm_up, *options in RUNS:
        assert program in leaves.TUNED
        path = directory / ("".join((f"{program}-{version}", *options)) + ".json")
        if not path.exists():
            with leaves.warm(program, jdks.get(version), warm_up, *leaves.FULL_RECORDS, *options) as jvm:
                samples, _ = leaves.judge(jvm.pid, 5, "examples")
            counts = collections.Counter(json.dumps(each["example"]) for each in samples if "example" in each)
            path.write_text(json.dumps([(json.loads(example), count) for example, count in counts.items()]))
        yield from json.loads(path.read_text())


def as_matrix(lists, width):
    ends = numpy.cumsum([0, *map(len, lists)])
    columns = numpy.fromiter(itertools.chain.from_iterable(lists), numpy.int32)
    return scipy.sparse.csr_matrix(
        (numpy.ones(len(columns), numpy.float32), columns, ends), (len(lists), width)
    )


class Batch:
    def __init__(self, examples, counts):
        sizes = numpy.array([len(each["candidates"]) for each in examples])
        width = examples[0]["features"]
        self.shared = as_matrix([each["shared"] for each in examples], width)
        self.candidates = as_matrix([one for each in examples for one in each["candidates"]], width)
        self.starts = numpy.cumsum(sizes) - sizes
        self.owners = numpy.repeat(numpy.arange(len(examples)), sizes)
        self.answers = self.starts + [each["answer"] for each in examples]
        importance = numpy.sqrt(numpy.minimum(counts, HOTTEST))
        self.importance = (importance / importance.sum())[self.owners]

    def gradient(self, weights, random):
        """Of the cross-entropy, with some features dropped at random."""
        candidates = self.candidates.copy()
        candidates.data *= (random.random(candidates.nnz) > DROPOUT) / (1 - DROPOUT)
        units = numpy.maximum(candidates @ weights + (self.shared @ weights)[self.owners], 0)
        scores = units @ VOTES
        odds = numpy.exp(scores - numpy.maximum.reduceat(scores, self.starts)[self.owners])
        errors = odds / numpy.add.reduceat(odds, self.starts)[self.owners]
        errors[self.answers] -= 1
        slopes = (units > 0) * numpy.outer(errors * self.importance, VOTES)
        return candidates.T @ slopes + self.shared.T @ numpy.add.reduceat(slopes, self.starts)


def fit(examples):
    """By Adam, with a step that shrinks to nothing."""
    random = numpy.random.default_rng(1)
    examples = [examples[i] for i in random.permutation(len(examples))]
    batches = [Batch(*zip(*examples[i : i + BATCH])) for i in range(0, len(examples), BATCH)]
    order = numpy.concatenate([random.permutation(len(batches)) for _ in range(PASSES)])
    weights = random.normal(scale=0.03, size=(examples[0][0]["features"], UNITS))
    mean = square = 0
    for step, index in enumerate(order, 1):
        gradient = batches[index].gradient(weights, random) + DECAY * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= STEP * (1 - step / len(order)) * mean / (numpy.sqrt(square / (1 - 0.99**step)) + 1e-7)
    return numpy.clip(numpy.rint(weights * WEIGHT_SCALE), -127, 127).astype(int)


def main(directory):
    examples = list(collect(Path(directory)))
    rows = ["{" + ",".join(map(str, row)) + "}," for row in fit(examples)]
    lines = [f"/* Made by `make leaf-weights` from {len(examples):,} examples: a row for each feature. */"]
    lines += [" ".join(rows[i : i + 2]) for i in range(0, len(rows), 2)]
    (ROOT / "user/hotspot/leaf_weights.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
