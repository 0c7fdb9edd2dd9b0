"""pprof, JFR and OTLP, as their own readers see them."""

import collections
import re
import signal
import time
from datetime import datetime

from live.test_command_line import WithJvm
from support import jdks, readers, running
from support.cases import each
from support.paths import CLASSES
from support.workloads import FULL_EXCEPTIONS, Workload, simple

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def lines_of(profile, event=None):
    return collections.Counter(
        {
            ";".join(frames[bool(event) :]): value
            for frames, value in profile.stacks
            if not event or frames[0] == f"[{event}]"
        }
    )


def nanoseconds(duration):
    return round(float(re.fullmatch(r"PT(.*)S", duration)[1]) * 1e9)


class Readers(WithJvm):
    def record(self, workload, extension, *arguments, **options):
        path = self.directory / f"out{extension}"
        return running.record("-f", path, *arguments, self.start(workload).pid, **options), path

    def test_pprof_has_the_stacks_lines_and_labels(self):
        profile, path = self.record(simple("Javac"), ".pb.gz", "--lines", interval_us=2000)
        samples = readers.pprof(path, with_lines=True)
        self.assertEqual(readers.sums(samples, "samples/count"), lines_of(profile))
        self.assertEqual(
            sum(sample.values["cpu/nanoseconds"] for sample in samples), 2_000_000 * profile.count()
        )
        labels = next(
            sample.labels
            for sample in samples
            if sample.stack[0].startswith("Javac.main") and sample.labels["state"] == "java"
        )
        self.assertEqual(
            (labels["thread"], labels["process"], labels["kernel_state"]), ("main", "Javac", "running")
        )
        self.assertIn("(inline)", readers.output_of("go", "tool", "pprof", "-top", "-nodefraction=0", path))

    def test_otlp_has_the_stacks_and_attributes(self):
        profile, path = self.record(simple("Javac"), ".otlp", "-e", "cpu,alloc", "--total", interval_us=4000)
        samples = readers.otlp(path.read_bytes())
        self.assertEqual(readers.sums(samples, "alloc_space/bytes"), lines_of(profile, "alloc"))
        self.assertEqual(
            readers.sums(samples, "samples/count"),
            {stack: time // 4_000_000 for stack, time in lines_of(profile, "cpu").items()},
        )
        self.assertEqual({sample.labels["service.name"] for sample in samples}, {"Javac"})
        self.assertIn("main", {sample.labels["thread.name"] for sample in samples})

    @each((11, 25))
    def test_jfr_has_the_stacks_and_times_across_chunks_for_jdk(self, version):
        profile, path = self.record(simple("Megamorphic"), ".jfr", "--lines", seconds=1.8, interval_us=4000)
        samples = [sample for sample in readers.jfr(path, jdks.get(version), with_lines=True) if sample.stack]
        self.assertEqual(readers.sums(samples, "jdk.ExecutionSample"), lines_of(profile))
        self.assertEqual(path.read_bytes().count(b"FLR\0\0\2"), 2)
        times = [
            datetime.fromisoformat(sample.values["startTime"]).timestamp()
            - profile.stats["started_at_ns"] / 1e9
            for sample in samples
        ]
        self.assertTrue(
            0 <= min(times) < 0.5 and 1.3 < max(times) <= profile.stats["duration_ns"] / 1e9,
            (min(times), max(times)),
        )

    def test_jfr_has_every_event(self):
        path, events = (
            self.directory / "out.jfr",
            "cpu,wall,offcpu,alloc,lock,lock-owner,exception,major-faults,context-switches",
        )
        workload = Workload(
            ("Together", "Contention,2,40", "Throws,9", "Allocations,20"), ("-Xmn8m", *FULL_EXCEPTIONS)
        )
        profile = running.record(
            "-e",
            events,
            "-i",
            "2m",
            "-i",
            "100",
            "--total",
            "-f",
            path,
            "--",
            *workload.command(jdks.usual()),
            seconds=None,
            interval_us=10000,
        )
        found = collections.defaultdict(collections.Counter)
        for sample in readers.jfr(path, jdks.usual()):
            fields = sample.values
            kind = next(iter(fields))
            event, value = {
                "jdk.ExecutionSample": lambda: ("cpu", 10**7),
                "profiler.WallClockSample": lambda: ("wall", fields["samples"] * 10**7),
                "hotwalk.OffCpu": lambda: ("offcpu", nanoseconds(fields["duration"])),
                "jdk.ObjectAllocationSample": lambda: ("alloc", fields["weight"]),
                "jdk.JavaMonitorEnter": lambda: ("lock", nanoseconds(fields["duration"])),
                "jdk.ThreadPark": lambda: ("lock", nanoseconds(fields["duration"])),
                "hotwalk.LockOwner": lambda: ("lock-owner", nanoseconds(fields["waited"])),
                "jdk.JavaExceptionThrow": lambda: ("exception", fields["count"]),
                "hotwalk.Sample": lambda: (fields["event"], fields["weight"]),
            }.get(kind, lambda: (None, 0))()
            found[event][";".join(sample.stack)] += value
        for event in events.replace("major-faults,", "").split(","):
            expected = collections.Counter()
            for stack, value in lines_of(profile, event).items():
                expected[
                    stack.rsplit(";", 1)[0]
                    if event in ("alloc", "lock", "lock-owner", "exception")
                    else stack
                ] += value
            self.assertTrue(expected, event)
            self.assertEqual(+found[event], expected, event)

    def test_each_event_has_its_own_counts(self):
        profile, path = self.record(
            simple("Leaves"), ".pb.gz", "-e", "cpu,wall", "-f", self.directory / "out.txt", seconds=0.5
        )
        events = profile.stats["events"]
        self.assertGreater(events["cpu"]["inferred_leaves"], 0)
        self.assertEqual(profile.stats["samples"], profile.count())
        self.assertEqual(
            profile.stats["coarse_leaves"], sum(own["inferred_leaves"] for own in events.values())
        )
        for summary in ((self.directory / "out.txt").read_text(), running.hotwalk("report", path).stdout):
            for event, title in (("cpu", "CPU"), ("wall", "Wall-clock")):
                own = events[event]
                self.assertEqual(own["samples"], profile.count(rf"^\[{event}\]"))
                self.assertRegex(
                    summary,
                    rf"{title} profile .* every 0\.5 ms\n{own['samples']} samples, {own['whole']} whole.*\n"
                    rf"{own['inferred_leaves']} {event} samples \({100 * own['inferred_leaves'] / own['samples']:.1f}%\)",
                )
        self.assertRegex(profile.messages, r"inferred leaf; .*start the JVM with .*\+DebugNonSafepoints\n\Z")

    def test_a_killed_jfr_recording_stays_readable(self):
        path = self.directory / "out.jfr"
        with running.recording("-f", path, self.start().pid) as hotwalk:
            running.wait_until(path.exists, "the first chunk is there")
            time.sleep(0.1)
            hotwalk.send_signal(signal.SIGKILL)
        self.assertGreater(
            sum("Known.spin" in sample.stack for sample in readers.jfr(path, jdks.usual())), 10
        )

    def test_a_profile_without_samples_is_valid(self):
        paths = [self.directory / name for name in ("out.jfr", "out.pb.gz", "out.otlp", "out.html")]
        profile = running.record(
            "-e",
            "lock",
            *(part for path in paths for part in ("-f", path)),
            self.start().pid,
            seconds=0.1,
            interval_us=None,
        )
        self.assertEqual((profile.text, readers.otlp(paths[2].read_bytes())), ("", []))
        self.assertFalse(any(sample.stack for sample in readers.jfr(paths[0], jdks.usual())))
        self.assertIn("delay/nanoseconds", readers.output_of("go", "tool", "pprof", "-raw", paths[1]))


class HostileNames(WithJvm):
    def assert_is_text(self, names):
        for name in names:
            self.assertNotRegex(name, r"[\x00-\x1f\x7f-\x9f]")

    def test_names_from_a_jvm_stay_text(self):
        # The JVM takes any name for a class but one with a dot, a semicolon, a bracket or a slash.
        name = b"<script>\n\x1b \xed\xa0\x80 \xed\xa0\xbd\xed\xba\x80"
        original = (CLASSES / "Oddity.class").read_bytes()
        (self.directory / "odd").write_bytes(
            original.replace(b"\x00\x06Oddity", len(name).to_bytes(2, "big") + name)
        )
        files = {
            extension: self.directory / f"out.{extension}" for extension in ("txt", "jfr", "pb.gz", "otlp")
        }
        jvm = self.start(Workload(("Together", "Names,600", f"OddityLoader,600,{self.directory / 'odd'}")))
        profile = running.record(
            "-t",
            "-e",
            "cpu,alloc",
            *(part for path in files.values() for part in ("-f", path)),
            jvm.pid,
            interval_us=4000,
        )

        owner, thread = "<script>__ \ufffd 🚀", f"a;b_c_[31m{HOSTILE}"
        for samples, key in (
            (readers.pprof(files["pb.gz"]), "thread"),
            (readers.jfr(files["jfr"], jdks.usual()), "thread"),
            (readers.otlp(files["otlp"].read_bytes()), "thread.name"),
        ):
            frames, threads = {frame for sample in samples for frame in sample.stack}, {
                sample.labels.get(key) or "" for sample in samples
            }
            self.assert_is_text(frames | threads)
            self.assertIn(f"{owner}.run", frames)
            self.assertLessEqual({thread, "日本語 🚀 lone \ufffd"}, threads)
        self.assertGreater(profile.count(rf"^\[alloc\];.*;{owner}\.run;{owner}$"), 0)
        self.assertGreater(profile.count(re.escape(thread.replace(";", "_"))), 0)
        self.assert_is_text(files["txt"].read_text(encoding="utf-8").split("\n"))
        self.assertIn(f"{owner}.run", files["txt"].read_text(encoding="utf-8"))
