"""JVMs as people run them."""

import contextlib
import itertools
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from live.test_changing_code import check_virtual_threads
from support import jdks, running
from support.cases import each
from support.workloads import simple

SETUPS = {
    "8_cms": (8, "-XX:+UseConcMarkSweepGC"),
    "8_g1_wide_pointers": (8, "-XX:+UseG1GC", "-XX:-UseCompressedOops"),
    "8_interpreted": (8, "-Xint"),
    "11_zgc": (11, "-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"),
    "17_shenandoah": (17, "-XX:+UseShenandoahGC"),
    "17_wide_pointers": (17, "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"),
    "21_c1_only": (21, "-XX:TieredStopAtLevel=1"),
    "21_closed_up": (21, "-XX:+DisableAttachMechanism", "-XX:-UsePerfData", "-Xrs"),
    "21_frame_pointers": (21, "-XX:+PreserveFramePointer", "-XX:+UseSerialGC"),
    "21_interpreted": (21, "-Xint"),
    "22": (22,),
    "23_wide_pointers": (23, "-XX:-UseCompressedClassPointers", "-XX:+UseParallelGC"),
    "24": (24,),
    "25_compact_headers": (25, "-XX:+UseCompactObjectHeaders"),
    "25_epsilon": (25, "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx3g", "-Xlog:disable"),
    "25_zgc": (25, "-XX:+UseZGC"),
}
WITHOUT_MAP_FILES = ("setpriv", "--bounding-set", "-sys_admin,-checkpoint_restore")


@contextlib.contextmanager
def altered_copy(jdk):
    """A JDK of links to another, but for the files that find the rest by their own place."""
    with tempfile.TemporaryDirectory() as directory:
        copy = jdks.Jdk(jdk.version, Path(directory, "jdk"))
        subprocess.run(["cp", "-as", jdk.home, copy.home], check=True)
        for path in (copy.tool("java"), copy.libjvm, *copy.home.glob("**/libjli.so")):
            original = path.resolve()
            path.unlink()
            shutil.copy(original, path)
        yield copy


@contextlib.contextmanager
def stripped_copy(jdk):
    with altered_copy(jdk) as copy:
        subprocess.run(["strip", copy.libjvm], check=True)
        yield copy


def read_symbols(library):
    lines = subprocess.check_output(["nm", "--defined-only", library], text=True).splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


@contextlib.contextmanager
def variable_of(pid, jdk, symbol):
    """Yields a descriptor for a running JVM's memory, and the variable's address."""
    start = next(
        line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if line.endswith("libjvm.so")
    )
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        yield memory.fileno(), int(start.split("-")[0], 16) + read_symbols(jdk.libjvm)[symbol]


def set_version(pid, jdk, version):
    with variable_of(pid, jdk, "_ZN19Abstract_VM_Version17_vm_major_versionE") as (memory, address):
        os.pwrite(memory, struct.pack("<i", version), address)


def shift_field(pid, jdk, owner, name):
    """Has the VMStructs table, which the JVM itself never reads, give an offset that is 16 bytes off."""
    entry, wanted = struct.Struct("<QQ16xQ8x"), [f"{text}\0".encode() for text in (owner, name)]
    with variable_of(pid, jdk, "gHotSpotVMStructs") as (memory, address):
        for at in itertools.count(*struct.unpack("<Q", os.pread(memory, 8, address)), entry.size):
            *texts, offset = entry.unpack(os.pread(memory, entry.size, at))
            if all(os.pread(memory, len(text), pointer) == text for text, pointer in zip(wanted, texts)):
                return os.pwrite(memory, struct.pack("<Q", offset + 16), at + 32)


def move_symbols(library, debug):
    subprocess.run(["objcopy", "--only-keep-debug", library, debug], check=True)
    link = ("--remove-section=.gnu_debuglink", f"--add-gnu-debuglink={debug}")
    subprocess.run(["objcopy", "--strip-all", *link, library], check=True)


class Setups(unittest.TestCase):
    def assert_good(self, profile, jdk):
        verdict = running.check_stacks(profile.text, jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)
        self.assertLessEqual(verdict["broken"], 0.002 * verdict["samples"], verdict)
        self.assertGreater(verdict["java"], 0.1 * verdict["samples"], verdict)

    @each(SETUPS)
    def test_javac(self, version, *options):
        jdk = jdks.get(version)
        profile = running.profile(
            simple("Javac").command(jdk, *options), "-t", "--all-frames", "--lines", interval_us=333
        )
        self.assertGreater(profile.share(r"^\[main tid=\d+\]", among=r"Javac\.main"), 0.99)
        without_threads = "".join(line.split(";", 1)[1] + "\n" for line in profile.text.splitlines())
        self.assert_good(running.Profile(without_threads, {}), jdk)

    @each({name: SETUPS[name] for name in ("11_zgc", "17_shenandoah", "25_zgc")})
    def test_interpreter_entries_with_a_load_barrier(self, version, *options):
        jdk = jdks.get(version)
        command = simple("Megamorphic").command(jdk, "-Xint", *options)
        self.assert_good(running.profile(command, "--all-frames", "--lines", interval_us=200), jdk)

    @each((8, 21))
    def test_stripped_libjvm_on_jdk(self, version):
        with stripped_copy(jdks.get(version)) as jdk:
            profile = running.profile(simple("Javac").command(jdk), "--all-frames", "--lines", seconds=1.5)
            self.assert_good(profile, jdk)
            self.assertGreater(profile.count(r";libjvm\.so\+0x[0-9a-f]+;"), 0)
            if version >= 21:
                check_virtual_threads(self, running.profile(simple("Virtual", 100).command(jdk, "-Xmx128m")))

    def test_separate_debug_info(self):
        with altered_copy(jdks.usual()) as jdk:
            debug = jdk.libjvm.with_suffix(".debuginfo")
            debug.unlink(missing_ok=True)
            move_symbols(jdk.libjvm, debug)
            self.assertGreater(
                running.profile(simple("Javac").command(jdk)).count("CompileBroker::compiler_thread_loop"), 0
            )

    @each({"through_map_files": ((), True), "from_memory": (WITHOUT_MAP_FILES, False)})
    def test_libjvm_replaced_on_disk(self, prefix, has_symbols):
        with altered_copy(jdks.usual()) as jdk, running.started(simple("Javac").command(jdk)) as jvm:
            path = jdk.libjvm
            path.unlink()
            shutil.copy(shutil.which("strace"), path)
            profile = running.record("--all-frames", "--lines", jvm.pid, seconds=1.5, prefix=prefix)
        self.assert_good(profile, jdks.usual())
        self.assertEqual(profile.count("CompileBroker::compiler_thread_loop") > 0, has_symbols)

    def test_unknown_layout_is_refused_by_the_missing_fields_name(self):
        with altered_copy(jdks.usual()) as jdk:
            jdk.libjvm.write_bytes(jdk.libjvm.read_bytes().replace(b"_pool_holder\0", b"_pool_keeper\0"))
            with running.started(simple("Known").command(jdk)) as jvm:
                result = running.hotwalk("-d", "1", jvm.pid)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stderr, r"\Ahotwalk: [^\n]* lack ConstantPool::_pool_holder; use OpenJDK[^\n]*\n\Z"
        )


class NewerJdks(unittest.TestCase):
    def test_one_whose_layout_holds_is_profiled(self):
        jdk = jdks.get(27)
        with running.started(simple("Known").command(jdk)) as jvm:
            set_version(jvm.pid, jdk, 99)
            profile = running.record_enough(r"Known\.spin", 20, jvm.pid, seconds=0.3)
        self.assertGreater(profile.share(r"^Known\.main;", among=r"Known\.spin"), 0.99)

    def assert_refused(self, jdk, field, alter=lambda pid: None):
        with running.started(simple("Known").command(jdk)) as jvm:
            set_version(jvm.pid, jdk, 99)
            alter(jvm.pid)
            result = running.hotwalk("-d", "1", jvm.pid)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stderr, rf"\Ahotwalk: [^\n]* it is JDK 99, [^\n]*{field}[^\n]*; use OpenJDK 8 to 27\n\Z"
        )

    def test_one_that_encodes_numbers_in_another_way_is_refused(self):
        self.assert_refused(jdks.get(17), "nmethod::_scopes_data_offset")

    @each(
        {
            "anchor": ("JavaThread", "_anchor", "JavaThread::_thread_state"),
            "class": ("JavaThread", "_threadObj", "JavaThread::_threadObj"),
            "fields": ("InstanceKlass", "_fieldinfo_stream", "InstanceKlass::_fieldinfo_stream"),
            "frames": ("ConstantPool", "_cache", "frame::interpreter_frame_method_offset"),
        }
    )
    def test_one_with_a_misleading_table_is_refused_for_its(self, owner, name, field):
        jdk = jdks.get(27)
        self.assert_refused(jdk, field, lambda pid: shift_field(pid, jdk, owner, name))
