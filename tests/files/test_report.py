"""report and diff, which need neither root nor a JVM."""

import gzip
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import jdks, readers, running
from support.cases import each
from support.paths import CACHE, HOTWALK, ROOT

CLEAN = "main;a b;java/util/HashMap.put:612_[i] 5\nmain;ns::f(int, char);do_syscall_64_[k] 12\nmain;größe 1\n"
SORTED = "".join(sorted(CLEAN.splitlines(keepends=True)))
OLD, NEW = "main;steady 50\nmain;gone 10\nmain;grows 40\n", "main;steady 500\nmain;grows 450\nmain;fresh 50\n"
STORED = ROOT / "tests/stored/0.1.0.pb.gz"
GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof")
var kept [][]byte
//go:noinline
func grab() { for i := 0; i < 100; i++ { kept = append(kept, make([]byte, 4096)) } }
func main() { runtime.MemProfileRate = 1; grab(); runtime.GC(); pprof.WriteHeapProfile(os.Stdout) }
"""


class WithFiles(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, content, name="in.collapsed"):
        (self.directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.directory / name

    def succeed(self, *arguments, **options):
        result = running.hotwalk(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def collapsed(self, *arguments, **options):
        return self.succeed("report", "-o", "collapsed", *arguments, **options)

    def convert(self, path, extension, *arguments):
        self.succeed("report", path, "-f", self.directory / f"out{extension}", *arguments)
        return self.directory / f"out{extension}"


class Report(WithFiles):
    @each(
        {
            "clean": CLEAN,
            "crlf": CLEAN.replace("\n", "\r\n"),
            "cr": CLEAN.replace("\n", "\r"),
            "byte_order_mark": "\ufeff" + CLEAN,
            "utf16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
            "blank_lines": "\n \t\n" + CLEAN.replace("\n", "\n\n"),
            "blanks_around_counts": CLEAN.replace(" 5\n", "\t5 \n").replace(" 12", "   12.0"),
            "no_last_newline": CLEAN.rstrip(),
            "comment": "# taken on day 3\n" + CLEAN,
            "repeated_stack": CLEAN.replace(" 5\n", " 2\n") + CLEAN.splitlines()[0].replace(" 5", " 3"),
            "gzip": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
        }
    )
    def test_reads_a_file_with(self, content):
        self.assertEqual(self.collapsed(self.file(content)), SORTED)

    def test_an_empty_file_is_named(self):
        result = running.hotwalk("report", "-o", "collapsed", self.file("", "void"), self.file(CLEAN))
        self.assertEqual((result.returncode, result.stdout), (0, SORTED))
        self.assertIn("void is empty", result.stderr)

    @each(
        {
            "no_count": (CLEAN + "\nmain;cut off", "line 5: it does not end in a space and a number"),
            "only_a_count": ("12\n", "line 1: it does not end"),
            "negative_count": ("a 1\r\nb -1\r\n", "line 2: it does not end"),
            "decimal_comma": ("a 1,5\n", "line 1: it does not end"),
            "endless_value": ("a 1\nb 1e99999\n", "line 2: it does not end"),
            "two_columns": ("a;b 10 20\na;c 0 5\n", "has two values on each line.*'hotwalk diff'.*put a tab"),
            "too_many_events": (
                "".join(f"[a:{n}];b 1\n" for n in range(13)),
                "line 13: .* more than 12 events",
            ),
            "huge_count": (
                "a 4000000000000000000\nb 4000000000000000000\n",
                r"line 2: the counts add up to more than 2\^62",
            ),
            "zeros": (CLEAN * 2 + "a\0\0 1\n", "line 7: it holds a zero byte"),
            "endless_stack": ("a;" * 1_100_000 + "a 1\n", "line 1: its stack has more than a million frames"),
            "cut_gzip": (
                gzip.compress(CLEAN.encode())[:40],
                "damaged at offset 40: its compressed data ends early",
            ),
            "cut_pprof": (b"\x0a\x04\x08\x01\x10\x02\x12\x50\x01", "damaged at offset 6"),
            "pprof_without_strings": (
                b"\x0a\x04\x08\x01\x10\x02",
                "refers to a string that it does not have",
            ),
            "jfr": (b"FLR\0\0\2\0\0", "is a JFR file; hotwalk reads pprof and collapsed"),
        }
    )
    def test_refuses_a_file_with(self, content, pattern):
        old = self.file("old", "out.html")
        result = running.hotwalk("report", self.file(content), "-f", old)
        self.assertEqual((result.returncode, old.read_text()), (1, "old"))
        self.assertRegex(result.stderr, rf"\Ahotwalk: \S*in\.collapsed[^\n]*{pattern}[^\n]*\n\Z")

    def test_random_frames_come_back_as_they_were(self):
        chance = random.Random(7)
        pieces = [
            "a",
            "B",
            "/",
            ".",
            "::",
            ":",
            "7",
            "0",
            " ",
            "(",
            "_[j]",
            "_[k]",
            "_[i]",
            "[",
            "]",
            "$",
            "é",
            ".cold",
            "_Z1fv",
        ]
        stacks = {
            ";".join(
                "x" + "".join(chance.choices(pieces, k=chance.randrange(6))).rstrip()
                for _ in range(chance.randrange(1, 60))
            )
            for _ in range(300)
        }
        lines = {f"{stack} {chance.randrange(1, 10**12)}" for stack in stacks}
        self.assertEqual(set(self.collapsed(self.file("\n".join(lines))).splitlines()), lines)

    def test_invalid_text_is_replaced(self):
        self.assertEqual(self.collapsed(self.file(b"a\xff\x1b[2J;b 1\n")), "a\ufffd_[2J;b 1\n")

    def test_merges_and_filters(self):
        other = self.convert(self.file("main;größe 2\nmain;other 4\n", "other"), ".pb.gz")
        self.assertEqual(
            self.collapsed("-", other, "-I", "größe", "-I", "oth*", "-X", "ns::*", input=CLEAN),
            "main;größe 3\nmain;other 4\n",
        )

    def test_converts_for_other_readers(self):
        expected = {
            "main;a b;java/util/HashMap.put": 5,
            "main;ns::f(int, char);do_syscall_64_[k]": 12,
            "main;größe": 1,
        }
        path = self.file(CLEAN)
        self.assertEqual(readers.sums(readers.pprof(self.convert(path, ".pb.gz")), "samples/count"), expected)
        self.assertEqual(
            readers.sums(readers.otlp(self.convert(path, ".otlp").read_bytes()), "count/count"), expected
        )
        self.assertEqual(
            readers.sums(readers.jfr(self.convert(path, ".jfr"), jdks.usual()), "jdk.ExecutionSample"),
            expected,
        )

    def test_reads_the_pprof_of_a_go_program(self):
        source, heap = self.file(GO_PROGRAM, "main.go"), self.directory / "heap"
        with open(heap, "wb") as output:
            subprocess.run(
                [shutil.which("go") or jdks.lacking("go"), "run", source],
                stdout=output,
                check=True,
                env={**os.environ, "GOCACHE": str(CACHE / "go")},
            )
        ours = running.Profile(self.collapsed(heap, "-e", "inuse_space", "--total"), {})
        theirs = readers.output_of(
            "go", "tool", "pprof", "-top", "-unit=B", "-sample_index=inuse_space", heap
        )
        self.assertEqual(
            ours.count(r"main\.main;main\.grab"), int(re.search(r"(\d+)B +\S+ +main\.grab", theirs)[1])
        )
        self.assertIn(
            "has no event 'cpu'; choose from alloc, inuse_space",
            running.hotwalk("report", heap, "-e", "cpu").stderr,
        )

    def test_what_earlier_releases_stored_opens_whole(self):
        stored = list((ROOT / "tests/stored").glob("*.pb.gz"))
        self.assertTrue(stored)
        for path in stored:
            written = path.with_name(path.name.replace(".pb.gz", ".collapsed"))
            self.assertEqual(
                self.collapsed(path, "-t", "-a", "--lines", "--show-state", "--show-process", "--total"),
                written.read_text(),
            )
            self.assertEqual(self.collapsed(written), written.read_text())

    def test_needs_no_privileges(self):
        self.directory.chmod(0o755)
        command = [shutil.copy(HOTWALK, self.directory), "report", self.file(CLEAN)]
        result = subprocess.run(
            command, user=65534 if os.geteuid() == 0 else None, capture_output=True, text=True
        )
        self.assertRegex(result.stdout, r"66\.67% +66\.67% +12  do_syscall_64_\[k\]")


class Events(WithFiles):
    SEVERAL = (
        "[alloc];main;byte[] 7\n[cpu];main;a 1\n[cpu];main;b 3\n[libc:malloc];main 2\n[page-faults];main 9\n"
    )

    def test_an_event_that_is_named_twice_counts_once(self):
        self.assertEqual(
            self.collapsed(STORED, "-e", "cpu,cpu,alloc"),
            self.collapsed(STORED, "-I", "[cpu]", "-I", "[alloc]"),
        )

    @each(
        {
            "cpu": ("cpu", "main;a 1\nmain;b 3\n"),
            "function": ("libc:malloc", "main 2\n"),
            "two": ("page-faults,alloc", "[alloc];main;byte[] 7\n[page-faults];main 9\n"),
        }
    )
    def test_chooses_from_a_collapsed_file(self, events, expected):
        path = self.file(self.SEVERAL)
        self.assertEqual(self.collapsed(path, "-e", events), expected)
        self.assertEqual(self.collapsed(self.convert(path, ".pb.gz"), "-e", events), expected)

    def test_an_event_that_a_collapsed_file_lacks_is_refused(self):
        result = running.hotwalk("report", self.file(self.SEVERAL), "-e", "lock")
        self.assertEqual(result.returncode, 1)
        self.assertIn("no event 'lock'; choose from alloc, cpu, libc:malloc, page-faults", result.stderr)

    @each(
        {"several": SEVERAL, "one": "[cpu];main 1\n", "some_roots": "[cpu];main 1\n[truncated];a 2\nmain 3\n"}
    )
    def test_round_trip_with(self, content):
        self.assertEqual(self.collapsed(self.file(content)), content)

    def test_the_summary_keeps_them_apart(self):
        summary = self.succeed("report", self.file(self.SEVERAL))
        self.assertRegex(summary, r"\ncpu profile of .*\n\nTotal: 4\n\n.*\n +75\.00% +75\.00% +3  b\n")

    @each({"marker": "[broken: invalid sender];a 1\n[truncated];a 2\n", "mapping": "[anon:heap];a 1\nb 2\n"})
    def test_a_root_is_no_event_if_it_is_a(self, content):
        self.assertEqual(self.collapsed(self.file(content), "-e", "cpu"), content)

    def test_diff_compares_only_the_chosen_one(self):
        new = self.file(self.SEVERAL.replace("a 1", "a 3"), "new")
        title, _, totals, *rows = self.succeed("diff", self.file(self.SEVERAL), new, "-e", "cpu").splitlines()
        self.assertIn("changes in cpu from", title)
        self.assertIn("4 old, 6 new", totals)
        self.assertCountEqual(
            [(row.split()[0], row.split()[-1]) for row in rows[-4:-2]], [("+25.00%~", "a"), ("-25.00%~", "b")]
        )


class Values(WithFiles):
    @each(
        {
            "on_some_lines": "a;Worker 1 20\nb 3\n",
            "on_every_line": "a;Worker 1 20\na;Worker 2 3\n",
            "before_a_tab": "a;Worker 1\t20\n",
        }
    )
    def test_a_frame_may_end_in_a_number(self, content):
        self.assertEqual(self.collapsed(self.file(content)), content.replace("\t", " "))

    @each(
        {
            "halves": (["a 1.5\nb 2\n"], "a 15\nb 20\n", 1),
            "small_ones": (["a 1000\nb 0.00025\nc 2.5e-3\n"], "a 100000000\nb 25\nc 250\n", 5),
            "rounding_noise": (["a 0.30000000000000004\nb .1\n"], "a 3\nb 1\n", 1),
            "several_files": (["a 2\n", "a 0.25\nb 0.5\n", "b 1\n"], "a 225\nb 150\n", 2),
            "too_wide_a_range": (["a 1e17\nb 1e-9\n"], f"a {10**18}\nb 1\n", 1),
        }
    )
    def test_fractions_keep_their_shares_with(self, contents, expected, power):
        paths = [self.file(content, str(number)) for number, content in enumerate(contents)]
        result = running.hotwalk("report", "-o", "collapsed", *paths)
        self.assertEqual((result.returncode, result.stdout), (0, expected))
        self.assertIn(f"multiplied by 10^{power};", result.stderr)

    def test_fractions_do_not_merge_with_pprof(self):
        result = running.hotwalk("report", self.file("a 0.5\n"), STORED)
        self.assertEqual(result.returncode, 1)
        self.assertIn("has fractions, which cannot be merged", result.stderr)


class Diff(WithFiles):
    def test_one_file_may_have_both_sides(self):
        both = "main;steady 50 500\nmain;gone 10 0\nmain;grows 40 450\nmain;fresh 0 50\n"
        self.assertEqual(
            self.succeed("diff", "-", input=both).splitlines()[1:],
            self.succeed("diff", self.file(OLD, "old"), self.file(NEW, "new")).splitlines()[1:],
        )

    def test_one_file_with_one_side_is_refused(self):
        for path, cure in (
            (self.file(OLD), "line 1: .*give diff a second file"),
            (STORED, "only one profile"),
        ):
            result = running.hotwalk("diff", path)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, cure)

    def test_table_is_of_shares(self):
        table = self.succeed("diff", self.file(OLD, "old"), self.convert(self.file(NEW, "new"), ".pb.gz"))
        self.assertIn("Compared are shares", table)
        rows = [line.split() for line in table.split("in its own code\n")[1].splitlines()[:4]]
        self.assertEqual(rows[0], ["-10.00%", "10.00%", "0.00%", "gone"])
        self.assertCountEqual(
            rows[1:], [["+5.00%~", "40.00%", "45.00%", "grows"], ["+5.00%", "0.00%", "5.00%", "fresh"], []]
        )

    @each(
        {
            "no_file": (),
            "three_files": ("a", "b", "c"),
            "event_of_one_file": ("a", "-e", "cpu"),
            "another_format": ("a", "b", "-o", "jfr"),
        }
    )
    def test_wrong_usage(self, *arguments):
        self.assertEqual(running.hotwalk("diff", *arguments).returncode, 2)


class Manual(WithFiles):
    COMMANDS = ("record", "top", "dump", "report", "diff", "agent", "list", "doctor")

    def complete(self, *words):
        script = (
            f'. {ROOT}/deploy/completion.sh; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
            '_hotwalk "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        )
        return readers.output_of("bash", "-c", script, "bash", HOTWALK, *words).split()

    def test_the_man_page_has_every_command_and_option(self):
        page = readers.output_of(
            "groff", "-man", "-Tascii", "-P-cbou", "-rHY=0", "-rLL=300n", "-ww", ROOT / "docs/hotwalk.1"
        )
        for command in self.COMMANDS:
            self.assertIn(command, page)
            for option in set(self.complete(command, "--")) - {"--help", "--usage", "--version"}:
                self.assertIn(option, page)

    def test_completion(self):
        self.assertEqual(self.complete("re"), ["record", "report"])
        self.assertEqual(self.complete("agent", "--pyro"), ["--pyroscope"])
        self.assertEqual(self.complete("-e", "cpu,lo"), ["cpu,lock", "cpu,lock-owner"])
