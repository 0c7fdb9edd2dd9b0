"""Converting large profiles, and opening their pages."""

import random
import tempfile
from pathlib import Path

from bench import peer, waiting
from page.test_page import drive
from support.paths import HOTWALK


def write_stacks(path, is_enough):
    """Distinct stacks from a seeded call graph, in which some callees are far likelier than others."""
    chance, seen, size = random.Random(1), set(), 0
    methods = [f"com/example/module{n % 40}/Service{n // 8}.operation{n}" for n in range(20000)]
    callees = [chance.choices(range(len(methods)), k=6) for _ in methods]
    with open(path, "w", encoding="ascii") as file:
        while not is_enough(len(seen), size):
            stack = [0]
            for _ in range(chance.randrange(15, 70)):
                stack.append(callees[stack[-1]][min(int(chance.expovariate(1.5)), 5)])
            if hash(tuple(stack)) not in seen:
                seen.add(hash(tuple(stack)))
                size += file.write(
                    f"{';'.join(methods[n] for n in stack)} {int(chance.paretovariate(1.5))}\n"
                )


def rows():
    with tempfile.TemporaryDirectory() as directory:
        source, page = Path(directory, "in.collapsed"), Path(directory, "out.html")
        for megabytes in (10, 100):
            write_stacks(source, lambda _, size: size >= megabytes * 10**6)
            for extension in (".html", ".txt", ".collapsed", ".pb.gz", ".otlp", ".jfr"):
                output = page.with_suffix(extension)
                theirs = (
                    peer.ASPROF
                    and extension in (".html", ".collapsed")
                    and waiting.milliseconds(peer.ASPROF.with_name("jfrconv"), source, output, runs=3)
                )
                yield (
                    f"`report` of a {megabytes} MB collapsed file to `{extension}`",
                    waiting.milliseconds(HOTWALK, "report", source, "-f", output, runs=3),
                    theirs or "",
                    "",
                    "",
                )
        for stacks in (20_000, 200_000):
            write_stacks(source, lambda count, _: count >= stacks)
            waiting.milliseconds(HOTWALK, "report", source, "-f", page, runs=1)
            seen = drive("timing", page)
            yield (
                f"Page of {stacks:,} stacks: opening; the slowest of six zooms",
                f"{seen['open']:.0f} ms; {max(seen['zooms']):.0f} ms",
                "",
                "",
                "",
            )
