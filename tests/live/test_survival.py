"""Hostile targets, and things that go wrong in the middle."""

import os
import resource
import signal
import struct
import time

from live.test_command_line import NOBODY, WithJvm
from live.test_hosts import WithNamespace
from live.test_jvm_setups import WITHOUT_MAP_FILES, altered_copy, move_symbols
from support import jdks, readers, running
from support.cases import each
from support.paths import NATIVE
from support.workloads import FULL_EXCEPTIONS, simple

MEMORY_CAP = 1 << 30


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def stand_in(*mode):
    return [NATIVE / "stand_in", jdks.get(21).libjvm, *map(str, mode)]


class HostileTargets(WithNamespace):
    @each(("wild", "endless", "huge"))
    def test_refusal_of_tables_that_are(self, mode):
        with running.started(stand_in(mode)) as process:
            self.assert_refused(
                running.hotwalk(process.pid, preexec_fn=cap_memory),
                "not a HotSpot JVM that hotwalk understands",
            )

    def test_corrupt_jvms_do_not_disturb_a_sound_one(self):
        self.namespace.start(simple("Known").command(jdks.usual()))
        for mode in (["wild"], ["garbage", 1], ["garbage", 2]):
            self.namespace.start(stand_in(*mode))
        profile = running.record(
            "--all-jvms",
            "-t",
            "-e",
            "cpu,wall,lock",
            seconds=3.5,
            interval_us=10000,
            prefix=self.namespace.prefix,
            preexec_fn=cap_memory,
        )
        self.assertEqual(profile.count(r"Known pid.*\[broken"), 0)
        self.assertAlmostEqual(
            profile.count(r"^\[wall\].*Known\.main") * 10**7 / profile.stats["duration_ns"], 1, delta=0.05
        )
        self.assertGreater(profile.count(r"^\[cpu\].*\[broken"), 20)
        self.assertEqual(
            (profile.messages.count("is not a HotSpot JVM that hotwalk understands"), profile.stats["lost"]),
            (1, 0),
        )

    @each({"fifo": os.mkfifo, "link_to_a_device": lambda path: path.symlink_to("../" * 30 + "dev/zero")})
    def test_libjvm_replaced_by_a(self, replace):
        with altered_copy(jdks.usual()) as jdk, running.started(simple("Known").command(jdk)) as jvm:
            path = jdk.libjvm
            path.unlink()
            replace(path)
            profile = running.record_enough(
                r"Known\.spin", 50, jvm.pid, seconds=0.3, prefix=WITHOUT_MAP_FILES, preexec_fn=cap_memory
            )
        self.assertGreater(profile.count(r"^Known\.main;.*Known\.spin"), 20)

    def test_a_link_does_not_lead_out_of_the_targets_root(self):
        """The file that the link names exists only outside the target's mount namespace."""
        with altered_copy(jdks.usual()) as jdk:
            debug = self.directory / "libjvm.debug"
            move_symbols(jdk.libjvm, debug)
            jdk.libjvm.with_name(debug.name).symlink_to(debug)
            for script, has_names in ((f"mount -t tmpfs none {self.directory}", False), ("true", True)):
                with running.started(
                    ["unshare", "-m", "sh", "-c", script + '; exec "$@"', "sh", *simple("Known").command(jdk)]
                ) as jvm:
                    profile = running.record_enough(r"Known\.spin", 1, "--all-frames", jvm.pid, seconds=0.2)
                self.assertEqual(profile.count("JavaCalls::call_helper") > 0, has_names)

    def test_a_library_that_announces_gigabytes_of_symbols(self):
        with altered_copy(jdks.usual()) as jdk:
            with open(jdk.libjvm, "r+b") as file:
                image = file.read()
                (sections,), (count,) = struct.unpack_from("<Q", image, 0x28), struct.unpack_from(
                    "<H", image, 0x3C
                )
                header = next(at for at in range(sections, sections + 64 * count, 64) if image[at + 4] == 2)
                file.seek(header + 32)
                file.write(struct.pack("<Q", 24 << 27))
                file.truncate(4 << 30)
            with running.started(simple("Known").command(jdk)) as jvm:
                result = running.hotwalk("-d", "0.5", "-i", "1ms", jvm.pid, prefix=("time", "-f", "%M KiB"))
        self.assertLess(int(result.stderr.split()[-2]), 300 << 10)
        self.assertRegex(result.stdout + result.stderr, r"Known\.spin|has no readable gHotSpotVMStructs")


class Mishaps(WithJvm):
    def finish(self, hotwalk, status=0):
        hotwalk.terminate()
        self.assertEqual(hotwalk.wait(), status)
        return hotwalk.stderr.read()

    @each({"killed": signal.SIGKILL, "stopped": signal.SIGSTOP})
    def test_every_output_is_valid_when_the_jvm_is(self, number):
        jvm, paths = self.start(simple("Throws", options=FULL_EXCEPTIONS)), [
            self.directory / "out.jfr",
            self.directory / "out.pb.gz",
        ]
        with running.recording(
            "-e", "cpu,wall,alloc,lock-owner,exception", "-i", "100", "-f", paths[0], "-f", paths[1], jvm.pid
        ) as hotwalk:
            time.sleep(0.3)
            jvm.send_signal(number)
            time.sleep(0.2)
            self.finish(hotwalk)
        for samples in (readers.jfr(paths[0], jdks.usual()), readers.pprof(paths[1])):
            self.assertTrue(any("Throws.work" in sample.stack for sample in samples))

    def test_a_jvm_that_becomes_another_by_exec(self):
        command = simple("Replaced", *simple("Known").command(jdks.get(17))).command(
            jdks.get(25), "--enable-native-access=ALL-UNNAMED"
        )
        with running.started(command) as jvm:
            with running.recording("-e", "cpu,exception", "-i", "1ms", "-o", "collapsed", jvm.pid) as hotwalk:
                while jvm.stdout.readline() not in ("ready\n", ""):
                    continue
                time.sleep(0.3)
                self.assertIsNone(jvm.poll())
                hotwalk.terminate()
                profile = running.Profile(hotwalk.stdout.read(), {})
        self.assertGreater(
            min(profile.count(r"^\[cpu\];Replaced\.main"), profile.count(r"^\[cpu\];Known\.main")), 20
        )
        self.assertEqual(profile.count(r"Replaced.*Known\.|Known\..*Replaced"), 0)

    def test_a_full_disk_keeps_the_chunks_that_fitted(self):
        jvm, disk = self.start(simple("Javac")), self.directory / "disk"
        disk.mkdir()
        script = (
            f'mount -t tmpfs -o size=8m none {disk} && {{ "$@" & until [ -e {disk}/out.jfr ]; do sleep 0.05; done; '
            f"cat /dev/zero >{disk}/filler; kill $!; wait $!; echo $?; rm {disk}/filler; cp -a {disk}/. {self.directory}/kept; }}"
        )
        result = running.hotwalk(
            "-f",
            disk / "out.jfr",
            "-f",
            disk / "out.html",
            jvm.pid,
            prefix=("unshare", "-m", "sh", "-c", script, "sh"),
        )
        self.assertEqual(
            (result.stdout, [path.name for path in (self.directory / "kept").iterdir()]), ("1\n", ["out.jfr"])
        )
        self.assertIn("out.html: No space left on device", result.stderr)
        self.assertTrue(
            any(sample.stack for sample in readers.jfr(self.directory / "kept/out.jfr", jdks.usual()))
        )

    def test_a_closed_pipe(self):
        jvm = self.start()
        with running.recording(
            "-i", "1ms", "-o", "collapsed", "-f", "-", "-f", self.directory / "out", jvm.pid
        ) as hotwalk:
            hotwalk.stdout.close()
            running.wait_for_cpu_time(jvm.pid, 0.1)
            self.assertIn("cannot write to standard output: Broken pipe", self.finish(hotwalk, 1))
        self.assertIn("Known.spin", (self.directory / "out").read_text())
        self.assertIsNone(jvm.poll())

    def test_two_hotwalks_beside_flight_recorder(self):
        jvm = self.start(
            simple("Throws", options=FULL_EXCEPTIONS), "-XX:StartFlightRecording=settings=profile"
        )
        arguments = ("-e", "wall,exception,syscalls:sys_enter_futex", "-o", "collapsed", jvm.pid)
        with running.recording(*arguments) as first:
            second = running.Profile(running.hotwalk("-d", "0.5", *arguments).stdout, {})
            first.terminate()
            profiles = (running.Profile(first.stdout.read(), {}), second)
        for profile in profiles:
            for event in ("wall", "exception", "syscalls:sys_enter_futex"):
                self.assertGreater(profile.count(rf"^\[{event}\].*Throws\.work"), 0, event)
        self.assertIsNone(jvm.poll())

    def test_links_that_another_user_puts_in_the_path_are_not_followed(self):
        jvm, private, public = self.start(), self.directory / "private", self.directory / "public"
        for directory in (private, public):
            directory.mkdir()
        (private / "out.jfr").write_text("precious")
        with running.recording("-f", public / "out.jfr", jvm.pid) as hotwalk:
            (public / "out.jfr").symlink_to(private / "out.jfr")
            public.rename(self.directory / "moved")
            public.symlink_to(private)
            os.lchown(public, NOBODY, NOBODY)
            self.finish(hotwalk)
        self.assertEqual((self.directory / "moved/out.jfr").read_bytes()[:3], b"FLR")
        self.assert_refused(
            running.hotwalk("-f", public / "out.jfr", jvm.pid), "leads through another user's symbolic link"
        )
        self.assertEqual((private / "out.jfr").read_text(), "precious")


class Overload(WithJvm):
    runs_alone = True

    def test_deep_stacks_keep_their_share_when_the_rate_is_lowered(self):
        """hotwalk is stopped for most of the time. One thread's stacks are 60 times as large as the other's."""
        deep, shallow, stats = (
            self.start(simple("Known", 1000), "-Xint"),
            self.start(simple("Known", 1), "-Xint"),
            self.directory / "stats",
        )
        command = (
            "-i",
            "100us",
            "-o",
            "collapsed",
            "-f",
            self.directory / "out",
            "--stats",
            stats,
            deep.pid,
            shallow.pid,
        )
        with running.recording(*command) as hotwalk:
            before = [running.cpu_nanoseconds(jvm.pid) for jvm in (deep, shallow)]
            for _ in range(150):
                time.sleep(0.004)
                hotwalk.send_signal(signal.SIGSTOP)
                time.sleep(0.016)
                hotwalk.send_signal(signal.SIGCONT)
            used = [running.cpu_nanoseconds(jvm.pid) - old for jvm, old in zip((deep, shallow), before)]
            hotwalk.terminate()
            messages = hotwalk.stderr.read()
        profile = running.Profile((self.directory / "out").read_text(), {})
        self.assertRegex(
            messages, r"the rate was lowered to keep up: \d{4,} samples were passed over(.|\n)* 0 lost"
        )
        self.assertAlmostEqual(profile.share(rf"^\[Known pid={deep.pid}\b"), used[0] / sum(used), delta=0.07)

    def test_none_is_lost_at_10_khz_on_every_core(self):
        profile = running.profile(simple("Javac").command(jdks.usual()), seconds=2, interval_us=100)
        self.assertEqual(profile.stats["lost"], 0)
        self.assertGreater(profile.stats["samples"], 20000)
