"""Whether the first screen names the cause."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from live.test_command_line import WithJvm
from support import jdks, readers, running
from support.cases import each
from support.workloads import Workload, simple

# The JVM's own account of each safepoint, from JDK 13 and before it
LOGGED_PAUSE = r"Total: (\d+) ns|threads were stopped: ([\d.]+) seconds"


class WithSummaries(WithJvm):
    def summarise(self, *arguments, **options):
        """Gives the JSON. The text is in `self.text`, and what a command has printed in `self.printed`."""
        paths = [self.directory / name for name in ("summary.json", "summary.txt")]
        result = running.hotwalk("-f", paths[0], "-f", paths[1], *arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.text, self.printed = paths[1].read_text(), result.stdout
        return json.loads(paths[0].read_text())

    def check_pauses(self, workload, version, collector, *arguments):
        log = self.directory / "safepoints.log"
        logging = (
            (f"-Xlog:safepoint:{log}",)
            if version > 8
            else ("-XX:+PrintGCApplicationStoppedTime", f"-Xloggc:{log}")
        )
        options = ("-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC", "-Xmx200m", *logging)
        summary = self.summarise(*arguments, "--", *workload.command(jdks.get(version), *options))
        logged = [
            int(ns) if ns else float(seconds) * 1e9
            for ns, seconds in re.findall(LOGGED_PAUSE, log.read_text())
        ]
        pauses = summary["pauses"]
        # The JVM may exit before its VM thread has left the CPU after the last one.
        self.assertAlmostEqual(pauses["count"], len(logged), delta=max(0.02 * len(logged), 1))
        self.assertTrue(
            0.95 * sum(logged[:-1]) <= pauses["total_ns"] <= 1.05 * sum(logged), (pauses, sum(logged))
        )
        self.assertGreater(
            sum(cause["count"] for cause in pauses["causes"] if cause["kind"] == "collection"), 0
        )
        if sum(logged) > 0.06 * summary["duration_ns"]:
            self.assertIn("Pauses are a problem", "".join(self.text.splitlines()[:10]))
        self.remark = f"{pauses['count']} of {len(logged)}, {pauses['total_ns'] / sum(logged):.3f}"
        return pauses, logged


class Pauses(WithSummaries):
    def test_every_output_has_them(self):
        jfr, pprof = self.directory / "out.jfr", self.directory / "out.pb.gz"
        pauses, logged = self.check_pauses(Workload(("Stalls", "1.5")), 21, "Serial", "-f", jfr, "-f", pprof)
        self.assertAlmostEqual(
            pauses["longest_ns"] / max(logged[:-1]), 1, delta=0.05 + max(logged) / max(logged[:-1]) - 1
        )
        self.assertIn("Allocation Failure", {cause["cause"] for cause in pauses["causes"]})
        self.assertEqual(json.loads(running.hotwalk("report", "-o", "json", pprof).stdout)["pauses"], pauses)

        events = [sample.values for sample in readers.jfr(jfr, jdks.get(25))]
        seconds = sum(
            float(event["sumOfPauses"].strip("PTS")) for event in events if "jdk.GarbageCollection" in event
        )
        self.assertAlmostEqual(
            seconds * 1e9,
            sum(cause["total_ns"] for cause in pauses["causes"] if cause["kind"] == "collection"),
            delta=1000,
        )
        self.assertAlmostEqual(
            sum("jdk.SafepointBegin" in event for event in events), pauses["count"], delta=2
        )

    def test_a_safepoint_that_is_no_collection_has_its_operations_name(self):
        jvm = self.start(simple("Stuck"))
        with running.recording("-o", "json", jvm.pid) as hotwalk:
            readers.output_of(jdks.usual().tool("jstack"), "-J-XX:TieredStopAtLevel=1", jvm.pid)
            hotwalk.terminate()
            causes = json.load(hotwalk.stdout)["pauses"]["causes"]
        self.assertLessEqual(
            {("safepoint", "PrintThreads")}, {(cause["kind"], cause["name"]) for cause in causes}
        )

    def test_without_performance_counters_they_are_unknown(self):
        self.summarise("-d", "0.1", self.start(simple("Stuck"), "-XX:-UsePerfData").pid)
        self.assertIn("Pauses: unknown, because the JVM runs with -XX:-UsePerfData", self.text)

    def test_throttling(self):
        is_version_1 = Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").exists()
        group = Path("/sys/fs/cgroup", "cpu" if is_version_1 else "", f"hotwalk-test-{os.getpid()}")
        group.mkdir()
        self.addCleanup(
            running.wait_until,
            lambda: not subprocess.call(["rmdir", group], stderr=subprocess.DEVNULL),
            "it is empty",
        )
        jvm = self.start()
        (group / ("cpu.cfs_quota_us" if is_version_1 else "cpu.max")).write_text("5000")
        (group / "cgroup.procs").write_text(str(jvm.pid))

        def throttled():
            name, value = re.search(r"throttled_(time|usec) (\d+)", (group / "cpu.stat").read_text()).groups()
            return int(value) * (1000 if name == "usec" else 1)

        running.wait_until(throttled, "it is throttled")
        before = throttled()
        pauses = self.summarise("-d", "1.5", jvm.pid)["pauses"]
        self.assertTrue(0.3e9 < pauses["throttled_ns"] <= throttled() - before, pauses)
        self.assertIn("Throttling is a problem", self.text)


class Threads(WithSummaries):
    def test_pools_are_grouped_and_idle_ones_put_aside(self):
        jvm = self.start(Workload(("Pools", "600")))
        (event,) = self.summarise("-e", "wall", "-d", "0.3", jvm.pid)["events"]
        self.assertEqual(event["threads"][0]["name"], "[busy-*]")
        self.assertEqual(event["threads"][0]["threads"], 3)
        self.assertEqual(event["application_methods"][0]["name"], "Pools.query")
        self.assertGreater(event["idle"], 20 * 0.25e9)
        self.assertIn("of idle threads", self.text)
        self.assertNotIn("[idle-", self.text)

        (event,) = self.summarise("-e", "wall", "-d", "0.1", "--thread", "idle-*", jvm.pid)["events"]
        self.assertEqual([(row["name"], row["threads"]) for row in event["threads"]], [("[idle-*]", 20)])
        self.summarise("-e", "wall,lock", "-d", "0.1", "-I", "busy-1", jvm.pid)
        self.assertRegex(
            self.text, "(?s)No samples: .* use --thread.*No samples: no thread had to wait for a lock"
        )
        dump = json.loads(running.hotwalk("dump", "--json", "--thread", "busy-?", jvm.pid).stdout)
        self.assertEqual(sorted(thread["name"] for thread in dump["threads"]), ["busy-0", "busy-1", "busy-2"])

    def test_who_waited_for_whom(self):
        summary = self.summarise(
            "-e", "lock-owner", "--", *Workload(("Contention", "1", "40")).command(jdks.usual())
        )
        lock = next(lock for lock in summary["events"][0]["locks"] if "ReentrantLock" in lock["name"])
        self.assertEqual([row["name"] for row in lock["waiters"]], ["[waiter]"])
        self.assertRegex(lock["owners"][0]["name"], r"\A\[main tid=\d+\] in Contention\.(doze|compute)\Z")


class CodeSources(WithSummaries):
    @each((8, 25))
    def test_classes_from_a_directory_are_the_applications_and_those_from_a_jar_not_on_jdk(self, version):
        jdk, sources = jdks.get(version), {
            "org/launcher/Main": 'public static void main(String[] a) { System.out.println("ready"); com.shop.Cart.add(); }',
            "com/shop/Cart": "public static void add() { while (true) net.other.Json.write(); }",
            "net/other/Json": "static volatile int sum; public static void write() { for (int i = 0; i < 99999; i++) sum++; }",
        }
        for name, body in sources.items():
            package, _, simple_name = name.rpartition("/")
            (self.directory / f"{simple_name}.java").write_text(
                f"package {package.replace('/', '.')}; public class {simple_name} {{ {body} }}"
            )
        javac = [jdks.get(8).tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", self.directory]
        subprocess.run([*javac, *self.directory.glob("*.java")], check=True)
        jar = shutil.make_archive(self.directory / "other", "zip", self.directory, "net")
        shutil.rmtree(self.directory / "net")
        with running.started(
            [jdk.tool("java"), "-Xint", "-cp", f"{self.directory}:{jar}", "org.launcher.Main"]
        ) as jvm:
            (event,) = self.summarise("-e", "wall", "-d", "0.2", jvm.pid)["events"]
        self.assertCountEqual(event["application"].split(","), ["org.launcher", "com.shop"])
        self.assertEqual(
            [event["application_methods"][0][key] for key in ("name", "file", "line", "callee")],
            ["com/shop/Cart.add", "Cart.java", 1, "net/other/Json.write"],
        )
