"""Pauses against the JVM's own log, regressions in real programs, and one slow wait among many."""

import json
import subprocess

from live.test_answers import WithSummaries
from support import jdks, running, truth, workloads
from support.cases import each
from support.paths import CLASSES
from support.workloads import Workload

COLLECTORS = {
    f"{version}_{name}": (version, name)
    for name, versions in truth.COLLECTORS.items()
    for version in versions
    if version != 26
}
# The method, how many patterns it is to compile, and the application's packages
PLANTED = {
    "javac": ("com/sun/tools/javac/comp/Attr.visitApply", 60, "com.sun.tools.javac"),
    "lucene": ("org/apache/lucene/index/IndexWriter.addDocument", 100, "org.apache.lucene"),
    "tomcat": (
        "org/apache/coyote/http11/Http11Processor.prepareRequest",
        60,
        "org.apache.coyote,org.apache.catalina,org.apache.tomcat",
    ),
    "h2": ("org/h2/jdbc/JdbcPreparedStatement.execute", 100, "org.h2"),
    "spring": ("org/springframework/web/servlet/DispatcherServlet.getHandler", 150, "org.springframework"),
}


class Pauses(WithSummaries):
    @each(COLLECTORS)
    def test_stalls_on_jdk(self, version, collector):
        self.check_pauses(Workload(("Stalls", "2")), version, collector)

    @each(COLLECTORS)
    def test_javac_on_jdk(self, version, collector):
        self.check_pauses(Workload(("Javac", "2")), version, collector)


class Regressions(WithSummaries):
    runs_alone = True  # or the two sides would get different shares of the CPUs

    @each({name: (name, *plant) for name, plant in PLANTED.items()})
    def test_the_planted_method_is_among_the_first_three_in(self, program, method, times, packages):
        jdk, workload, planted = jdks.get(25), workloads.real_programs()[program], self.directory / "planted"
        if program == "spring":
            workloads.compile_spring(directory=self.directory)
        class_path = ":".join(map(str, (self.directory, CLASSES, *workload.jars)))
        subprocess.run(
            [jdk.tool("java"), "-cp", class_path, "Plant", planted, method, str(times)], check=True
        )
        slower = (
            (f"--patch-module=jdk.compiler={planted}",)
            if program == "javac"
            else ("-cp", f"{planted}:{class_path}")
        )
        for name, options in (("old.pb.gz", ("-cp", class_path)), ("new.pb.gz", slower)):
            with running.started(workload.command(jdk, "-XX:TieredStopAtLevel=1", *options)) as jvm:
                running.wait_for_cpu_time(jvm.pid, 2)
                running.record("-f", self.directory / name, jvm.pid, seconds=3, interval_us=1000)
        files = (self.directory / "old.pb.gz", self.directory / "new.pb.gz")
        comparison = json.loads(running.hotwalk("diff", "-o", "json", *files, "--app", packages).stdout)
        self.assertEqual(comparison["basis"], "rates")
        self.assertIn(method, [row["name"] for row in comparison["origins"][:3]], comparison["origins"][:5])
        self.remark = f"row {[row['name'] for row in comparison['origins']].index(method) + 1}"


class LongWaits(WithSummaries):
    runs_alone = True

    @each(
        {
            f"{event}_on_a_{kind}_on_jdk_{version}": (event, kind, version)
            for event, kind, version in (
                ("lock", "monitor", 21),
                ("lock", "monitor", 25),
                ("lock", "lock", 21),
                ("offcpu", "lock", 21),
                ("offcpu", "monitor", 21),
            )
        }
    )
    def test_one_among_100000_is_the_first_under(self, event, kind, version):
        pprof = self.directory / "out.pb.gz"
        command = Workload(("Outlier", kind)).command(jdks.get(version))
        summary = self.summarise("-e", event, "--thread", "request-*", "-f", pprof, "--", *command)
        wait = summary["events"][0]["longest_waits"][0]
        self.assertAlmostEqual(wait["length_ns"] / int(self.printed), 1, delta=0.05)
        self.assertRegex(wait["thread"], r"\A\[request-1 tid=")
        self.assertRegex(wait["frames"][wait["library_frames"]], r"\AOutlier\.guarded:\d+")
        stored = json.loads(running.hotwalk("report", "-o", "json", pprof).stdout)
        self.assertEqual(stored["events"][0]["longest_waits"][0], wait)

    @each(("monitor", "lock"))
    def test_only_it_is_left_with_a_shortest_wait_for_a(self, kind):
        summary = self.summarise(
            "-e", "lock", "--min-wait", "200ms", "--", *Workload(("Outlier", kind)).command(jdks.usual())
        )
        self.assertAlmostEqual(summary["events"][0]["total"] / int(self.printed), 1, delta=0.05)
