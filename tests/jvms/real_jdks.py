"""The newest JDKs, Debian's, stripped ones, and code that was compiled ahead of time."""

import contextlib
import functools
import platform
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from live import test_accuracy
from live.test_changing_code import check_virtual_threads
from live.test_jvm_setups import read_symbols, stripped_copy
from support import jdks, reruns, running
from support.cases import each
from support.paths import BUILD, CLASSES
from support.workloads import Workload, simple
from vm import images

EVERY_EVENT = (
    "test_waiting_on_the_load_bursty",
    "test_known_waits",
    "test_bytes_equal_the_jvms_own_count_on_jdk_{}",
    "test_large_objects_are_within_two_points",
    "test_waits_and_owners_on_jdk_{}",
    "test_stacks_equal_the_jvms_own_on_jdk_{}",
    "test_the_thread_that_delays_is_blamed_on_jdk_{}",
    "test_running_on_the_load_bursty",
    "test_agrees_with_jstack_on_jdk_{}",
)
# These look for functions of libjvm.so by name.
WITH_SYMBOLS = ("test_command_from_its_first_instruction_on_jdk_{}", "test_states_and_reasons_on_jdk_{}")
WHAT_EACH_RELEASE_CHANGES = (
    "test_real_programs_and_microbenchmarks_on_jdk_25",
    "test_downcalls_and_upcalls_on_jdk_25",
    "test_virtual_threads_are_whole_25",
    "test_virtual_threads_are_whole_25_zgc",
    "test_unloaded_classes_keep_their_own_names_on_jdk_25",
    "test_redefined_methods_have_their_own_lines_on_jdk_25",
    "test_waits_and_owners_on_jdk_25_zgc",
    "test_shares_of_a_cycle_on_25_zgc",
    "test_shares_of_short_threads_on_25",
)


@functools.cache
def debians():
    return jdks.at_home(Path("/usr/lib/jvm/default-java").resolve())


def load_tests(loader, tests, pattern):
    def rerun(label, version, provide_jdk, names):
        tests.addTests(
            reruns.on_jdk(label, provide_jdk, [name.format(jdks.long_term_of(version)) for name in names])
        )

    for version in (26, 27):
        rerun(
            f"jdk_{version}",
            version,
            reruns.of_version(version),
            EVERY_EVENT + WITH_SYMBOLS + WHAT_EACH_RELEASE_CHANGES,
        )
    rerun(
        "debians_jdk",
        debians().version,
        lambda: contextlib.nullcontext(debians()),
        EVERY_EVENT + WITH_SYMBOLS,
    )
    rerun("a_stripped_jdk", debians().version, lambda: stripped_copy(debians()), EVERY_EVENT)
    on_8 = ("test_shares_of_short_threads_on_8_c1", "test_the_thread_that_delays_is_blamed_on_jdk_8")
    rerun("a_stripped_jdk_8", 8, lambda: stripped_copy(jdks.get(8)), on_8)
    return tests


class AheadOfTime(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_with_cache(self, version):
        """A cache takes only classes from jars."""
        jdk, jar, cache = jdks.get(version), self.directory / "classes.jar", self.directory / "cache.aot"
        subprocess.run([jdk.tool("jar"), "cf", jar, "-C", CLASSES, "."], check=True)
        training = [jdk.tool("java"), "-cp", jar, f"-XX:AOTCacheOutput={cache}", "Javac", "2"]
        subprocess.run(training, check=True, capture_output=True, cwd=self.directory)

        def command(workload):
            class_path = ":".join(map(str, (jar, *workload.jars)))
            return workload.command(jdk, "-cp", class_path, f"-XX:AOTCache={cache}", "-XX:AOTMode=on")

        profile = test_accuracy.check_accuracy_suite(self, jdk, command)
        self.assertGreater(profile.count("I2C/C2I adapters"), 10)
        check_virtual_threads(self, running.profile(command(simple("Virtual", 100, options=("-Xmn32m",)))))

    def test_a_cache_on_jdk_25(self):
        self.check_with_cache(25)

    def test_a_cache_on_jdk_27(self):
        self.check_with_cache(27)

    def test_code_from_jaotc_is_named_as_the_cause_and_spoils_no_other(self):
        jdk, library = jdks.get(11), self.directory / "libknown.so"
        for path in CLASSES.glob("Known*.class"):
            shutil.copy(path, self.directory)
        jaotc = jdk.tool("java").resolve().with_name("jaotc")
        subprocess.run(
            [jaotc, "--output", library, "--directory", self.directory], check=True, capture_output=True
        )
        options = ("-XX:+UnlockExperimentalVMOptions", f"-XX:AOTLibrary={library}")
        profile = running.profile(simple("Known").command(jdk, *options))
        self.assertEqual(profile.share(r"^\[broken: jaotc code\];", among=r"Known\.spin\(\)"), 1)
        profile = running.profile(simple("Megamorphic").command(jdk, *options))
        self.assertLessEqual(profile.stats["broken"], 0.005 * profile.stats["samples"], profile.messages)


class Start(unittest.TestCase):
    def test_the_thread_that_loads_archived_objects_is_not_taken_for_the_start(self):
        """Under ZGC it runs before the call stub exists, and that stub is in every Java stack."""
        for version in (26, 27) * 4:
            command = Workload(("Calls", "10", "200000")).command(jdks.get(version), "-XX:+UseZGC")
            profile = running.record("-t", "--", *command, seconds=None, interval_us=100)
            self.assertGreater(profile.share(r"^\[main tid=\d+\];Calls\.main", among=r"Calls\.main"), 0.9)


class RecoveredSymbols(unittest.TestCase):
    """What hotwalk finds in a stripped copy must be what the original's symbols say."""

    def check(self, jdk, arch):
        symbols = read_symbols(jdk.libjvm)
        with tempfile.TemporaryDirectory() as directory:
            subprocess.run(
                ["llvm-strip", "-o", stripped := Path(directory, "libjvm.so"), jdk.libjvm], check=True
            )
            found = subprocess.check_output([BUILD / "tests/recover-symbols", arch, stripped], text=True)
        *tracers, start, end, state = (int(line, 16) for line in found.split())

        def named(pattern):
            return {address for name, address in symbols.items() if re.fullmatch(pattern, name)}

        self.assertEqual(set(tracers), named(r"_ZN11AllocTracer\d+send_allocation_(in_new|outside)_tlab\w+"))
        self.assertEqual({start}, named(r"_ZL12thread_entryP10JavaThread\w+"))
        self.assertEqual({end}, named(r"_ZN10JavaThread4exitEbNS_8ExitTypeE"))
        self.assertEqual({state}, named(r"_ZN20SafepointSynchronize6_stateE"))

    @each(jdks.ALL)
    def test_on_jdk(self, version):
        self.check(jdks.get(version), platform.machine())

    def test_on_aarch64(self):
        for jdk in images.guest_jdks("aarch64").values():
            with self.subTest(jdk.version):
                self.check(jdk, "aarch64")
