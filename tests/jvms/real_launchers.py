"""Daemons, native launchers, frameworks and allocators, as people have them."""

import gzip
import os
import re
import unittest

from jvms.real_jdks import debians
from live.test_command_line import WithJvm
from live.test_hosts import WithNamespace
from support import jdks, running, workloads
from support.cases import each
from support.paths import CLASSES
from support.workloads import simple


class Daemons(WithNamespace):
    runs_alone = True

    def test_a_gradle_build(self):
        sources = self.directory / "src/main/java"
        sources.mkdir(parents=True)
        for number in range(300):
            methods = (
                f"long m{i}(java.util.List<String> l) {{ return l.stream().map(s -> s + {i}).count(); }}"
                for i in range(10)
            )
            (sources / f"C{number}.java").write_text(f"class C{number} {{ {' '.join(methods)} }}")
        (self.directory / "build.gradle").write_text("apply plugin: 'java'\n")
        gradle = (
            "env",
            f"JAVA_HOME={debians().home}",
            "gradle",
            "--offline",
            "--daemon",
            "-g",
            self.directory / "home",
            "-p",
            self.directory,
            "clean",
            "build",
        )
        self.namespace.run(gradle)

        alone = running.record("--", *gradle, seconds=None, prefix=self.namespace.prefix)
        hint = re.search(
            r"another JVM .*: \S+\.GradleDaemon, pid (\d+), took .* add --all-jvms\n.* samples",
            alone.messages,
        )
        self.assertTrue(hint, alone.messages)
        self.assertEqual(alone.count("JavaCompiler"), 0)

        def daemon_seconds():
            fields = self.namespace.run(["cat", f"/proc/{hint[1]}/stat"]).stdout.split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        before = daemon_seconds()
        whole = running.record(
            "--all-jvms",
            "--total",
            "--",
            *gradle,
            seconds=None,
            interval_us=2000,
            prefix=self.namespace.prefix,
        )
        spent = daemon_seconds() - before
        self.assertIn("BUILD SUCCESSFUL", whole.printed)
        self.assertNotIn("another JVM", whole.messages)
        self.assertAlmostEqual(
            whole.count(rf"^\[\S+\.GradleDaemon pid={hint[1]}\b") / 1e9 / spent, 1, delta=0.15
        )
        self.assertGreater(whole.count(r"^\[\S+\.GradleDaemon .*JavaCompiler\.compile"), 0)
        self.assertGreater(whole.count(r"^\[\S+\.GradleMain .*GradleMain\.main"), 0)
        self.assertLessEqual(whole.stats["broken"], 0.01 * whole.stats["samples"], whole.messages)

    def test_jsvc(self):
        class_path = f"{CLASSES}:/usr/share/java/commons-daemon.jar"
        self.namespace.start(
            [
                "/usr/bin/jsvc",
                "-nodetach",
                "-home",
                debians().home,
                "-cp",
                class_path,
                "-procname",
                "shop",
                "-outfile",
                "&1",
                "-errfile",
                "&2",
            ]
            + ["-pidfile", self.directory / "pid", "Service", "secret"]
        )
        result = running.hotwalk("-d", "0.5", "Service", prefix=self.namespace.prefix)
        self.assertRegex(result.stdout, r"\ACPU profile of Service, pid \d+")
        self.assertIn("Known.spin", result.stdout)


class Allocators(unittest.TestCase):
    @each(("libjemalloc.so.2", "libtcmalloc_minimal.so.4"))
    def test_the_library_whose_malloc_is_in_use_is_named_for(self, library):
        command = simple("Javac").command(jdks.usual())
        with running.started(command, env={**os.environ, "LD_PRELOAD": library}) as jvm:
            timing = {"seconds": 0.5, "interval_us": None}
            unused = running.record("-e", "libc:malloc", jvm.pid, **timing)
            advice = re.search(
                rf"uses the malloc of {library}\S* in place of that of libc, .*; use -e (\S+)\n",
                unused.messages,
            )
            self.assertTrue(advice, unused.messages)
            used = running.record_enough("os::malloc", 20, "-e", advice[1], jvm.pid, **timing)
        self.assertNotIn("in place of", used.messages)
        self.assertEqual(unused.count("os::malloc"), 0)
        self.assertGreaterEqual(used.count("os::malloc"), 20)


class GeneratedNames(WithJvm):
    def record(self, jdk, earlier_classes):
        """Gives the names of the frames, and those in the JVM's own traces."""
        class_path = ":".join(map(str, (self.directory, *workloads.SPRING)))
        command = [
            jdk.tool("java"),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            class_path,
            "shop.Proxies",
            str(earlier_classes),
        ]
        profile = running.record(
            "-e",
            "syscalls:sys_enter_eventfd2",
            "-f",
            pprof := self.directory / "out.pb.gz",
            "--",
            *command,
            seconds=None,
            interval_us=None,
        )
        self.assertRegex(
            gzip.decompress(pprof.read_bytes()), rb"libnetty_transport_native_epoll_(x86|aarch)_64\.so"
        )
        stacks = [frames for frames, _ in profile.stacks if "shop/Proxies.mark" in frames]
        return {frame for frames in stacks for frame in frames if not frame.endswith("]")}, profile.printed

    @each((17, 25))
    def test_two_runs_of_a_spring_service_have_the_same_frames_on_jdk(self, version):
        jdk = jdks.get(version)
        workloads.compile_spring("Proxies", self.directory)
        (first, first_traces), (second, second_traces) = self.record(jdk, 0), self.record(jdk, 5)
        self.assertEqual(first, second)
        generated = (
            r"jdk/proxy/\$Proxy\.",
            r"\$\$SpringCGLIB\.",
            r"\$MockitoMock\.",
            r"\$\$Lambda\.",
        )
        for pattern in generated + (r"GeneratedMethodAccessor\.",) * (version < 18):
            self.assertTrue([frame for frame in first if re.search(pattern, frame)], pattern)

        # The JVM's own traces stand for the files of a profiler that keeps the names as they are.
        self.assertNotEqual(set(first_traces.splitlines()), set(second_traces.splitlines()))
        reports = [
            running.hotwalk("report", "-o", "collapsed", "-f", "-", "-", input=traces).stdout
            for traces in (first_traces, second_traces)
        ]
        self.assertIn("$Proxy.", reports[0])
        self.assertEqual(*(sorted(report.splitlines()) for report in reports))
