"""Counts, inferred frames and markers, on their way through stored files."""

import json
import subprocess

from files.test_report import STORED, WithFiles
from support import jdks, readers
from support.cases import each
from support.paths import ROOT

MARKER = "[approximate: no watchpoints]"
CPU_COUNTS = "8 samples, 7 whole, 1 broken (invalid sender 1), 0 lost"
ALLOC_COUNTS = "3 samples, 3 whole, 0 broken, 0 lost"
INFERRED = "2 cpu samples (25.0%) have an inferred leaf"
APPROXIMATE = (
    "3 alloc samples are approximate: they stand for bytes that no hardware watchpoint caught, "
    "which other code may have allocated"
)
CPU = {"samples": 8, "whole": 7, "broken_by_reason": {"invalid sender": 1}, "inferred_leaves": 2}
ALLOC = {"samples": 3, "whole": 3, "broken_by_reason": {}, "approximate": 3}


def stored_profile(cpu=CPU):
    """A pprof file of cpu and alloc, as a recording writes it."""
    comment = "#hotwalk " + json.dumps({"events": {"cpu": cpu, "alloc": ALLOC}})
    strings = ["", "cpu_samples", "count", "cpu", "nanoseconds", "alloc_samples", "alloc_space", "bytes"]
    strings += ["A.main", MARKER, "[compiled]", "[remark]", comment]
    text = (
        """
        sample_types {type_at: 1 unit_at: 2} sample_types {type_at: 3 unit_at: 4}
        sample_types {type_at: 5 unit_at: 2} sample_types {type_at: 6 unit_at: 7}
        functions {id: 1 name_at: 8} mappings {id: 1 file_at: 10} locations {id: 1 mapping: 1 lines {function: 1}}
        functions {id: 2 name_at: 9} mappings {id: 2 file_at: 11} locations {id: 2 mapping: 2 lines {function: 2}}
        samples {locations: [1] values: [8, 80, 0, 0]} samples {locations: [1, 2] values: [0, 0, 3, 300]}
        comments_at: 12
    """
        + f"strings: {json.dumps(strings)}"
    )
    command = ["protoc", f"--proto_path={ROOT}/user/wire", "--encode=pprof.Profile", "pprof.proto"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


class Counts(WithFiles):
    def setUp(self):
        super().setUp()
        self.path = self.convert(self.file(stored_profile()), ".pb.gz")

    def test_the_summary_has_each_events_own(self):
        summary = self.succeed("report", self.path)
        self.assertIn(f"CPU profile of out.pb.gz\n{CPU_COUNTS}\n{INFERRED}\n\n", summary)
        self.assertIn(f"Allocation profile of out.pb.gz\n{ALLOC_COUNTS}\n{APPROXIMATE}\n\n", summary)

    def test_other_readers_see_them(self):
        self.assertEqual(
            readers.output_of("go", "tool", "pprof", "-comments", self.path).splitlines()[1:6],
            [
                "11 samples, 10 whole, 1 broken (invalid sender 1), 0 lost",
                f"cpu: {CPU_COUNTS}",
                INFERRED,
                f"alloc: {ALLOC_COUNTS}",
                APPROXIMATE,
            ],
        )
        settings = {
            event.values["name"]: event.values["value"]
            for event in readers.jfr(self.convert(self.path, ".jfr"), jdks.usual())
            if "jdk.ActiveSetting" in event.values
        }
        self.assertEqual(
            [
                settings[name]
                for name in ("cpu.quality", "cpu.inferred_leaves", "alloc.quality", "alloc.approximate")
            ],
            [CPU_COUNTS, INFERRED, ALLOC_COUNTS, APPROXIMATE],
        )
        self.assertEqual(
            [sample.labels for sample in readers.otlp(self.convert(self.path, ".otlp").read_bytes())],
            [
                {"service.name": "java", "hotwalk.quality": CPU_COUNTS, "hotwalk.inferred_leaves": INFERRED},
                {"service.name": "java", "hotwalk.quality": ALLOC_COUNTS, "hotwalk.approximate": APPROXIMATE},
            ],
        )

    def test_they_add_up_for_the_chosen_event(self):
        self.assertEqual(
            self.succeed("report", self.path, self.path, "-e", "alloc").splitlines()[1:3],
            [ALLOC_COUNTS.replace("3", "6"), APPROXIMATE.replace("3", "6")],
        )

    def test_diff_says_what_is_approximate(self):
        self.assertIn(
            APPROXIMATE.replace("3 alloc", "3 new"), self.succeed("diff", self.path, self.path, "-e", "alloc")
        )

    def test_none_are_given_for_an_event_that_a_file_has_none_of(self):
        self.assertNotIn(" whole", self.succeed("report", self.path, STORED))
        summary = self.succeed("report", self.path, self.file("main 1\n"))
        self.assertEqual((CPU_COUNTS in summary, ALLOC_COUNTS in summary), (False, True))

    @each({"too_large": {**CPU, "whole": 9}, "text": {**CPU, "samples": "8"}, "missing": None})
    def test_none_are_given_if_they_are(self, cpu):
        self.assertNotIn(" whole", self.succeed("report", self.file(stored_profile(cpu)), "-e", "cpu"))

    def test_the_marker_stays_the_root(self):
        expected = f"{MARKER};A.main 3\n"
        self.assertEqual(self.collapsed(self.path, "-e", "alloc"), expected)
        self.assertEqual(self.collapsed(self.convert(self.path, ".collapsed"), "-e", "alloc"), expected)

    def test_jfr_knows_a_truncated_stack_on_the_marker(self):
        events = readers.jfr(self.convert(self.file(f"{MARKER};[truncated];A.a 1\n"), ".jfr"), jdks.usual())
        self.assertEqual([event.values["stackTrace"]["truncated"] for event in events if event.stack], [True])


class InferredFrames(WithFiles):
    STACKS = "A.main:1_[j];A.mid:2_[i];A.leaf:3_[i] 3\nA.main:1_[j];A.mid:2_[i];A.leaf:3_[inferred]_[i] 2\n"

    def test_they_are_told_apart_only_on_request(self):
        path = self.file(self.STACKS)
        self.assertEqual(self.collapsed(path), self.STACKS)
        stored = self.convert(path, ".pb.gz")
        self.assertEqual(self.collapsed(stored, "-a", "--lines"), self.STACKS)
        self.assertEqual(self.collapsed(stored), "A.main;A.mid;A.leaf 5\n")
        self.assertRegex(readers.output_of("go", "tool", "pprof", "-top", stored), r"\n +5 +100% .* A\.leaf")
