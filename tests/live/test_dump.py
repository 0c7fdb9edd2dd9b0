"""Thread dumps, judged against jstack's."""

import json
import re
import signal
import subprocess
import time
import unittest

from live.test_waiting import crowd
from support import jdks, running
from support.cases import each
from support.workloads import simple


def plain(line):
    """Without what jstack adds: modules, and the numbers in the names of hidden classes."""
    line = re.sub(r"\([\w.]+@[^/]*/", "(", line.strip())
    return re.sub(r"\$\$Lambda[$/][^.]*\.", "$$Lambda.", line)


def threads_in(text):
    """For each Java thread: the start of its first line, its id, and its state, frames and locks."""
    threads = {}
    for block in text.split("\nFound one Java-level")[0].split("\n\n"):
        if match := re.match(
            r'"(.*)" (#\d+) (?:\[\d+\] )?((?:daemon )?prio=\d+) .* (tid=\w+ nid=\w+) .*\n', block
        ):
            lines = [plain(line) for line in block.splitlines()[1:]]
            threads[match[1]] = (match.groups()[1:], lines)
    return threads


def deadlocks_in(text):
    return sorted(
        re.findall(
            r'"(.*)":\n  waiting (?:to lock monitor \w+ \(object|for ownable synchronizer) (\w+),.*\n  which is held by "(.*)"',
            text,
        )
    )


def dump(pid, *options):
    result = running.hotwalk("dump", *options, pid)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


SETUPS = {
    **{version: (version,) for version in jdks.LONG_TERM},
    "21_interpreted": (21, "-Xint"),
    "21_c1": (21, "-XX:TieredStopAtLevel=1"),
    "23": (23,),
    "25_zgc": (25, "-XX:+UseZGC"),
    "25_compact_headers": (25, "-XX:+UseCompactObjectHeaders"),
}


class Dump(unittest.TestCase):
    maxDiff = None

    @each(SETUPS)
    def test_agrees_with_jstack_on_jdk(self, version, *options):
        jdk = jdks.get(version)
        with running.started(simple("Stuck").command(jdk, *options)) as jvm:
            theirs = subprocess.run(
                [jdk.tool("jstack"), str(jvm.pid)], capture_output=True, text=True, check=True
            ).stdout
            ours = dump(jvm.pid)
        wanted = {
            name: thread
            for name, thread in threads_in(theirs).items()
            if name.startswith("stuck") or name == "main"
        }
        self.assertEqual(len(wanted), 16)
        for name, (header, lines) in wanted.items():
            our_header, our_lines = threads_in(ours)[name]
            self.assertEqual(our_header, header, name)
            # For a thread that has been notified, each JDK has its own words and places for the lock.
            if name == "stuck-notified":
                lines, our_lines = (
                    [line for line in each if not line.startswith("- ")] for each in (lines, our_lines)
                )
            # JDK 11 says this of the frame that holds the lock, even while the thread has not been notified.
            if version == 11:
                lines = [line.replace("waiting to re-lock in wait()", "locked") for line in lines]
            self.assertEqual(our_lines, lines, name)
        self.assertLessEqual(set(threads_in(theirs)), set(threads_in(ours)))
        # jstack also lists threads that only wait behind a cycle.
        self.assertEqual(
            deadlocks_in(ours), [entry for entry in deadlocks_in(theirs) if "behind" not in entry[0]]
        )
        self.assertIn("\nFound 2 deadlocks.\n", ours)

    def assert_sees_the_locks(self, pid):
        parsed = json.loads(dump(pid, "--json"))
        threads = {thread["name"]: thread for thread in parsed["threads"]}
        names = {thread["tid"]: name for name, thread in threads.items()}
        holders = {
            name: names[thread["waits"]["held_by"]]
            for name, thread in threads.items()
            if "held_by" in thread.get("waits", {})
        }
        self.assertEqual(holders["stuck-behind-a-class"], "stuck-holding-a-class")
        self.assertEqual(holders["stuck-behind-compiled-code"], "stuck-holding-in-compiled-code")
        self.assertEqual(holders["stuck-behind-a-deadlock"], "stuck-lock-deadlock-first")
        self.assertEqual(holders["stuck-notified"], "stuck-notifying")
        cycles = sorted(sorted(names[tid] for tid in cycle) for cycle in parsed["deadlocks"])
        self.assertEqual(
            cycles,
            [
                ["stuck-lock-deadlock-first", "stuck-lock-deadlock-second"],
                ["stuck-monitor-deadlock-left", "stuck-monitor-deadlock-right"],
            ],
        )
        frame = threads["stuck-monitor-deadlock-left"]["frames"][0]
        self.assertEqual(
            (frame["class"], frame["method"], frame["file"], len(frame["locked"])),
            ("Stuck", "lockBoth", "Stuck.java", 1),
        )
        return threads

    def test_json(self):
        with running.started(simple("Stuck").command(jdks.usual())) as jvm:
            self.assert_sees_the_locks(jvm.pid)

    def test_a_stopped_jvm_stays_stopped(self):
        with running.started(simple("Stuck").command(jdks.usual())) as jvm:
            jvm.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            self.assert_sees_the_locks(jvm.pid)
            self.assertEqual(running.status_field(jvm.pid, "State"), "T")

    def test_a_jvm_that_cannot_reach_a_safepoint(self):
        jdk = jdks.get(8)
        with running.started(
            simple("Stuck", "unreachable").command(
                jdk, "-XX:+UseParallelGC", "-XX:-TieredCompilation", "-Xbatch"
            )
        ) as jvm:
            time.sleep(0.6)
            threads = self.assert_sees_the_locks(jvm.pid)
            with self.assertRaises(subprocess.TimeoutExpired):
                subprocess.run([jdk.tool("jstack"), str(jvm.pid)], capture_output=True, timeout=2)
        self.assertEqual(threads["spinning-without-polls"]["frames"][0]["method"], "spin")
        # The JVM may have asked for a safepoint of its own before the thread got to ask.
        self.assertIn(threads["waiting-for-a-safepoint"]["frames"][0]["method"], ("gc", "sleep"))

    def test_a_jvm_in_a_long_collection(self):
        with running.started(
            simple("Stuck", "collecting").command(jdks.usual(), "-XX:+UseSerialGC", "-Xmx2g")
        ) as jvm:
            for _ in range(5):
                threads = json.loads(dump(jvm.pid, "--json"))["threads"]
                self.assertEqual(
                    [
                        thread["state"]
                        for thread in threads
                        if thread.get("frames") and thread["frames"][0].get("method") == "lockBoth"
                    ],
                    ["BLOCKED"] * 2,
                )
                time.sleep(0.1)

    def test_2000_threads_and_a_busy_one(self):
        with running.started(crowd(2000).command(jdks.usual())) as jvm:
            time.sleep(0.3)
            threads = threads_in(dump(jvm.pid))
        self.assertEqual(sum(name.startswith("crowd-service-worker-") for name in threads), 2000)
        self.assertRegex(threads["crowd-service-computer"][1][1], r"at Crowd\.computing\(Crowd\.java")
