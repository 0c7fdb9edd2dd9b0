"""Native code under, over and between Java frames."""

import unittest

from support import jdks, running
from support.cases import each
from support.paths import CLASSES, NATIVE
from support.workloads import LIFETIME, simple

FROM_C = r"call_java;.*jni_invoke_static;.*JavaCalls::call_helper;call_stub;"


def profile_native(method, *arguments, jdk=None, **options):
    return running.profile(
        simple("Native", NATIVE, method).command(jdk or jdks.usual()), *arguments, **options
    )


class Native(unittest.TestCase):
    @each(jdks.LONG_TERM)
    def test_embedded_jvm_with_30000_mappings_on_jdk(self, version):
        command = [NATIVE / "embed", jdks.get(version).libjvm, f"-Djava.class.path={CLASSES}", LIFETIME]
        profile = running.profile(command, "--all-frames", "-a", seconds=2)
        first = rf"^_start;.*;main;(on_first_thread;)+{FROM_C}Embedded"
        attached = (
            rf"^(__)?(clone3?|thread_start|libc\.so\.6\+0x\w+);[^;]*;on_attached_thread;{FROM_C}Embedded"
        )
        self.assertEqual(profile.share(first, among=r"on_first_thread;.*Embedded"), 1)
        self.assertEqual(profile.share(attached, among=r"on_attached_thread;.*Embedded"), 1)
        self.assertLessEqual(profile.stats["broken"], 0.002 * profile.stats["samples"], profile.messages)
        # JDK-8166679: an interpreted method whose sender is a thread's outermost entry frame
        self.assertEqual(profile.share(f"{first}|{attached}", among=r"Embedded\.interpreted_\[0\]"), 1)

    @each((8, 25))
    def test_java_to_native_to_java_on_jdk(self, version):
        profile = profile_native("callingBack", jdk=jdks.get(version))
        turn = r"Native\.callingBack;Java_Native_callingBack;jni_CallStaticVoidMethod;jni_invoke_static;Native\.calledBack"
        self.assertGreater(
            profile.share(rf"^Native\.main;Native\.run;{turn};{turn};{turn}", among="calledBack$"), 0.98
        )
        self.assertEqual(profile.count("Native.*(call_stub|JavaCalls)[^;]*;"), 0)

    def test_stack_with_pages_that_are_not_resident(self):
        profile = profile_native("overUntouchedPages")
        self.assertEqual(
            profile.share(r"^Native\.main;.*;Java_Native_overUntouchedPages;burn", among=";burn"), 1
        )

    def test_code_without_an_unwind_table_is_traced(self):
        profile = profile_native("withoutUnwindTable")
        whole = r"^Native\.main;Native\.run;Native\.withoutUnwindTable;Java_Native_withoutUnwindTable;bare_outer;bare_inner"
        self.assertEqual(profile.share(whole, among="bare_inner"), 1)

    def test_code_that_cannot_be_unwound_keeps_the_java_frames(self):
        profile = profile_native("withoutWayOut")
        marked = r"^\[broken: no unwind rule\];Native\.main;Native\.run;Native\.withoutWayOut;\[missing frames\];bare_dead_end"
        self.assertGreater(profile.share(marked, among="bare_dead_end"), 0.98)
        self.assertEqual(profile.stats["broken"], profile.count(r"^\[broken"))

    def test_a_library_at_an_unloaded_ones_address_has_its_own_names(self):
        profile = profile_native("plugins", seconds=3)
        self.assertEqual(profile.share("firstPlugin", among=r"^Native.*;plugin_one"), 1)
        self.assertEqual(profile.share("secondPlugin", among=r"^Native.*;plugin_two"), 1)
        self.assertGreater(profile.share(r"^Native.*;plugin_(one|two)", among="inPlugin"), 0.7)

    def test_vdso(self):
        profile = running.profile(simple("Names").command(jdks.usual()))
        self.assertGreater(
            profile.share(r"^java/lang/Thread\.run;.*Names\.work;.*clock_gettime", among="clock_gettime"),
            0.95,
        )
