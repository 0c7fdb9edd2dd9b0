"""Boots each guest, runs the tests that fit in it, and reports in TAP."""

import argparse
import multiprocessing
import os
import platform
import sys
import traceback

from support import reruns, suite
from vm import guest, images

GUESTS = [f"{arch}-{version}" for arch in images.DEBIAN_NAMES for version in images.SUITES]
LARGE_PAGES = "aarch64-6.12-16k"

# What depends on the JDK and not on the kernel is left to `make test` on the host's own architecture.
HOST_COVERS = ("jdk_17", "jdk_25", "jdk_27", "signed_java_return_addresses")
LIVE_TESTS = (
    "test_frames_and_lines_equal_the_jvms_own_on_jdk_21",
    "test_3000_frames_deep_interpreted",
    "test_a_deeper_stack_keeps_its_top",
    "test_downcalls_and_upcalls_on_jdk_25",
    "test_embedded_jvm_with_30000_mappings_on_jdk_17",
    "test_java_to_native_to_java_on_jdk_25",
    "test_stack_with_pages_that_are_not_resident",
    "test_code_without_an_unwind_table_is_traced",
    "test_code_that_cannot_be_unwound_keeps_the_java_frames",
    "test_vdso",
    "test_virtual_threads_are_whole_21",
    "test_virtual_threads_are_whole_25_interpreted",
    "test_virtual_threads_are_whole_25_zgc",
    "test_hidden_class_names_have_no_numbers_on_jdk_17",
    "test_a_jvm_in_a_pid_namespace_of_its_own",
    "test_states_and_reasons_on_jdk_21",
    "test_json",
    "test_stacks_equal_the_jvms_own_on_jdk_21",
    "test_all_is_well",
    "test_btf_from_a_file",
)
# These run again on the newest JDK, where the host has another architecture.
ON_NEWEST_JDK = {
    "guest_only.py": ("test_allocations_in_a_cycle", "test_locks_owners_and_safepoints"),
    "test_*.py": (
        "test_states_and_reasons_on_jdk_25",
        "test_stacks_equal_the_jvms_own_on_jdk_25",
        "test_virtual_threads_are_whole_25",
        "test_json",
    ),
}


def run_guest(kernel, patterns, results):
    live = [test for test in suite.discover() if test.id().rsplit(".", 1)[1] in LIVE_TESTS]
    own = [
        test
        for test in suite.discover("guest_only.py")
        if kernel.arch != platform.machine() or not test.id().endswith(HOST_COVERS)
    ]
    try:
        for files, methods in ON_NEWEST_JDK.items() if kernel.arch != platform.machine() else ():
            own += reruns.on_jdk("jdk_27", reruns.of_version(27), methods, files)
        assert len(live) == len(LIVE_TESTS), "a test in LIVE_TESTS no longer exists"
        with guest.booted(kernel):
            for test in suite.chosen(own + live, patterns):
                results.put((kernel.name, suite.run(test), getattr(test, "remark", "")))
    except Exception:
        results.put((kernel.name, suite.Outcome("boot", 0, traceback.format_exc()), ""))
    results.put(None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", action="append", choices=[*GUESTS, LARGE_PAGES])
    parser.add_argument("--kernel", help="a bzImage or Image to boot instead")
    parser.add_argument("patterns", nargs="*")
    options = parser.parse_args()
    kernels = (
        [images.own_kernel(options.kernel)]
        if options.kernel
        else list(map(images.debian_kernel, options.guest or GUESTS))
    )
    for arch in {kernel.arch for kernel in kernels}:
        images.roots(arch)

    print("TAP version 13", flush=True)
    outcomes = []
    with multiprocessing.Manager() as manager, multiprocessing.Pool(min(os.cpu_count(), 3)) as pool:
        results = manager.Queue()
        pool.starmap_async(
            run_guest, [(kernel, options.patterns, results) for kernel in kernels], chunksize=1
        )
        for _ in kernels:
            for name, outcome, remark in iter(results.get, None):
                outcomes.append(outcome)
                verdict = "not ok" if outcome.faults else "ok"
                directive = f" # SKIP {outcome.skipped}" if outcome.skipped else ""
                print(
                    f"{verdict} {len(outcomes)} - {name} {outcome.name} ({outcome.seconds:.0f} s){directive}"
                )
                print(
                    "".join(f"# {line}\n" for line in (outcome.faults + remark).splitlines()),
                    end="",
                    flush=True,
                )
    print(f"1..{len(outcomes)}")
    return suite.conclude(outcomes)


if __name__ == "__main__":
    sys.exit(main())
