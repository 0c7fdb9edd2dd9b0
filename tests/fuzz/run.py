"""Runs each fuzz target: briefly and seeded, or for so many seconds. Usage: python3 -m fuzz.run [SECONDS [TARGET...]]"""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import suite
from support.paths import BUILD, HOTWALK, NATIVE, ROOT

FUZZERS = BUILD / "tests/fuzz"
COLLAPSED = (
    "\ufeffmain;java/util/HashMap.put:612_[i];a/B.c(I)V_[j];do_syscall_64_[k] 12\r\n\n[t tid=3];x y;ns::f 3\n"
)


def fixture(name, **variables):
    return {"FIXTURE": str(ROOT / f"tests/replay/fixtures/{name}.json.gz"), **variables}


def seed_changes(corpus):
    for number in range(48):
        (corpus / str(number)).write_bytes(bytes([number]) + bytes(32))


def seed_libraries(corpus):
    for name in ("libjni.so", "libplugin_one.so"):
        shutil.copy(NATIVE / name, corpus)


def seed_profiles(corpus):
    (corpus / "collapsed").write_text(COLLAPSED, encoding="utf-8")
    subprocess.run([HOTWALK, "report", corpus / "collapsed", "-f", corpus / "small.pb.gz"], check=True)
    for stored in (corpus / "small.pb.gz", *(ROOT / "tests/stored").glob("*.pb.gz")):
        (corpus / stored.stem).write_bytes(gzip.decompress(stored.read_bytes()))


# Each is a program, its environment, its first inputs, and the number of runs that are brief.
TARGETS = {
    "walker-x86_64": ("jvm", fixture("x86_64-jdk21"), seed_changes, 4000),
    "walker-aarch64": ("jvm", fixture("aarch64-jdk25"), seed_changes, 4000),
    "tables": ("jvm", fixture("x86_64-jdk8", TABLES="1"), seed_changes, 300),
    # libelf 0.188 leaks on some malformed files. The unit tests look for leaks on sound ones.
    "library": ("library", {"LSAN_OPTIONS": "detect_leaks=0"}, seed_libraries, 2000),
    "profile": ("profile", {}, seed_profiles, 5000),
}


def run(name, seconds):
    program, variables, seed, runs = TARGETS[name]
    with tempfile.TemporaryDirectory() as corpus:
        seed(Path(corpus))
        extent = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
        result = subprocess.run(
            [
                FUZZERS / program,
                corpus,
                *extent,
                "-timeout=25",
                "-close_fd_mask=2",
                f"-artifact_prefix={FUZZERS}/{name}-",
            ],
            env={**os.environ, "ASAN_OPTIONS": "allocator_may_return_null=1", **variables},
            capture_output=True,
            text=True,
            errors="replace",
        )
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", result.stderr)
    faults = "" if done and not result.returncode else result.stderr[-6000:]
    print(
        f"FAIL {name}\n{faults}" if faults else f"ok   {name} ({done[1]} runs, {done[2]} edges)", flush=True
    )
    return suite.Outcome(name, 0, faults)


def main(seconds=0, *names):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return suite.conclude(list(pool.map(lambda name: run(name, int(seconds)), names or TARGETS)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
