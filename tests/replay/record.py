"""Records the fixtures anew, those of the other architecture in a virtual machine.
A stack is kept only if CheckStacks finds it whole and possible.

Usage: make fixtures [ARGS="aarch64-jdk21 ..."]
"""

import contextlib
import platform
import sys
from pathlib import Path

from support import jdks, running, workloads
from support.paths import NATIVE
from vm import guest, images

FIXTURES = Path(__file__).resolve().with_name("fixtures")
VERSIONS = {"x86_64": (8, 17, 21, 25, 26, 27), "aarch64": (17, 21, 25, 26, 27)}

# Each is a POSIX regular expression; record.c says what it is matched against.
CASES = {
    "compiled-body": r"_\[j\] @body",
    "inlined": r"_\[i\];.* @body",
    "prologue": r"_\[j\] @prologue",
    "c1-prologue": r"_\[1\] @prologue",
    "epilogue": r"_\[j\] @epilogue",
    "osr": r"reflect.*;Megamorphic\.main:[0-9]+_\[[1j]\]",
    "bytecode": r"@bytecode",
    "interpreter-entry": r"@interpreter-entry",
    "interpreter-exit": r"@frameless-interpreter",
    "interpreter-unwinding": r"Exceptions\.[^;]*;SharedRuntime::(raw_)?exception_handler_for_return_address",
    "vtable-stub": r"vtable stub @stub",
    "itable-stub": r"itable stub @stub",
    "adapter-to-interpreter": r"_\[[1ji]\];I2C/C2I adapters",
    "adapter-to-compiled": r"_\[0\];I2C/C2I adapters",
    "method-handle-linker": r"MethodHandle\.(linkTo|invokeBasic)[^;]* @wrapper",
    "native-wrapper": r"maxMemory_\[j\] @wrapper",
    "call-into-vm": r"maxMemory_\[j\];.*JVM_MaxMemory",
    "copy-stub": r"arraycopy[^;]* @stub",
    "hash-stub": r"(sha[0-9]+_implCompress[^;]*|updateBytesCRC32[^;]*) @stub",
    "crypto-stub": r"(AESCrypt|cryptBlock)[^;]* @stub",
    "big-number-leaf-call": r"montgomery[^;]* @(native|stub)",
    "runtime-stub": r"_\[[1ji]\];[^;]*;(OptoRuntime|Runtime1)::",
    "rethrow": r"rethrow[^;]*;OptoRuntime::rethrow_C",
    "signal-handler": r"\[signal\];.*[sS]ignal",
    "vdso": r"clock_gettime;[^;]+ @native",
    "deoptimized-frames": r"Deoptimise.*@deopt-handler",
    "deoptimization-unpacking": r"Deoptimization::unpack_frames.*@vframes",
    "uncommon-trap": r"Deoptimization::uncommon_trap",
    "entry-frames": r"calledBack.*call_stub;Native\.calledBack",
    "no-unwind-table": r"bare_outer;bare_inner",
    "compiler-thread": r"Compile::Compile",
}
CASES_FROM = {
    21: {
        "entry-barrier": r"@entry-barrier",
        "frozen-frames": r"Virtual\.left.*Leaf.*@chunks",
        "freeze": r"doYield_\[j\];.*[fF]reeze.*@chunks",
        "thaw": r"enterSpecial_\[j\];[^;]*;.*[tT]haw",
    },
    22: {"downcall": r"Foreign\.measure.*nep_invoker_blob;", "upcall": r"upcall_stub.*Foreign\.compare"},
}
MAINS = ("Megamorphic,600", "Intrinsics,600", "Exceptions,600", "Deoptimise,600,10")
MAINS_FROM = {21: "Virtual,600,12", 22: "Foreign,600"}
# Perf data holds this machine's paths. Code that is never freed cannot contradict what a fixture already holds.
OPTIONS = ("-XX:-UsePerfData", "-XX:-UseCodeCacheFlushing", "-XX:-MethodFlushing")


def cases_for(version):
    return {
        **CASES,
        **{
            name: pattern
            for since, cases in CASES_FROM.items()
            if version >= since
            for name, pattern in cases.items()
        },
    }


def workload_for(version, native_directory):
    mains = [*MAINS, f"Native,600,{native_directory},callingBack,withoutUnwindTable"]
    mains += [main for since, main in MAINS_FROM.items() if version >= since]
    options = (*OPTIONS, *workloads.KEEP_INTERPRETED, *workloads.KEEP_RECOMPILING, *workloads.FULL_EXCEPTIONS)
    return workloads.Workload(("Together", *mains), options)


def save_stacks(name, printed, home):
    lines = sorted(printed.splitlines())
    verdict = running.check_stacks("".join(line.split(" ", 1)[1] + " 1\n" for line in lines), home)
    assert verdict["broken"] == verdict["impossible"] == 0, verdict
    (FIXTURES / f"{name}.txt").write_text("".join(line + "\n" for line in lines))
    print(f"{name}: {len(lines)} cases")


def record(arch, jdk):
    name = f"{arch}-jdk{jdk.version}"
    path = FIXTURES / f"{name}.json.gz"
    cases = [f"{case}={pattern}" for case, pattern in cases_for(jdk.version).items()]
    with running.started(workload_for(jdk.version, NATIVE).command(jdk)) as jvm:
        timing = [str(30 * running.machine.slowness), str(250 * running.machine.slowness)]
        result = running.machine.run(
            [images.RECORD_FIXTURE, str(jvm.pid), *timing, path, *cases], outputs=[path]
        )
    print(result.stderr, end="")
    result.check_returncode()
    save_stacks(name, result.stdout, jdk.home)


def main(*names):
    for arch, versions in VERSIONS.items():
        versions = [version for version in versions if not names or f"{arch}-jdk{version}" in names]
        is_native = arch == platform.machine() or not versions
        with contextlib.nullcontext() if is_native else guest.booted(images.debian_kernel(f"{arch}-6.12")):
            for version in versions:
                record(arch, jdks.get(version))


if __name__ == "__main__":
    main(*sys.argv[1:])
