"""What the summary and the diff make of stacks whose answers are known."""

import json
import re

from files.test_report import WithFiles
from support import running
from support.cases import each

SERVICE = """\
[http-1 tid=11];java/lang/Thread.run;com/acme/web/Api.get:10;com/acme/Prices.total:20;\
java/util/TreeMap.merge;java/util/TreeMap.put 40
[http-2 tid=12];java/lang/Thread.run;com/acme/web/Api.get:10;com/acme/Prices.total:21;java/util/HashMap.put 10
[http-2 tid=12];java/lang/Thread.run;com/acme/web/Api.get:12;org/other/Json.write;write;vfs_write_[k] 15
[main tid=10];com/acme/Shop.main:5 5
[GC Thread#0 tid=2];thread_native_entry;WorkerThread::run;G1ParScanThreadState::trim_queue 20
[C2 CompilerThre tid=3];thread_native_entry;CompileBroker::compiler_thread_loop;Compile::Compile 6
[VM Thread tid=4];thread_native_entry;VMThread::run;do_futex_[k] 4
"""


def values(rows):
    return {row["name"]: row["value"] for row in rows}


class Summary(WithFiles):
    def event(self, *arguments, content=SERVICE):
        return json.loads(self.succeed("report", "-o", "json", self.file(content), *arguments))["events"][0]

    def test_parts(self):
        due = {"application": 55, "collector": 20, "compiler": 6, "other VM threads": 4, "kernel": 15}
        self.assertEqual(values(self.event()["parts"]), due)

    def test_library_code_is_charged_to_the_applications_innermost_method(self):
        event = self.event()
        self.assertEqual(event["application"], "com.acme")
        self.assertEqual(
            [
                tuple(row[key] for key in ("name", "value", "total", "line", "callee"))
                for row in event["application_methods"]
            ],
            [
                ("com/acme/Prices.total", 50, 50, 20, "java/util/TreeMap.merge"),
                ("com/acme/web/Api.get", 15, 65, 12, "org/other/Json.write"),
                ("com/acme/Shop.main", 5, 5, 5, ""),
            ],
        )
        self.assertEqual(
            event["paths"][0],
            {
                "frames": ["com/acme/web/Api.get", "com/acme/Prices.total", "java/util/TreeMap.merge"],
                "value": 40,
            },
        )

    def test_the_user_may_name_the_application(self):
        self.assertEqual(
            values(self.event("--app", "org.other.*")["application_methods"]), {"org/other/Json.write": 15}
        )

    def test_without_a_main_class_it_is_all_but_the_known_libraries(self):
        content = (
            "org/apache/catalina/startup/Bootstrap.main;org/shop/Cart.add;org/hibernate/Session.save 3\n"
        )
        self.assertEqual(values(self.event(content=content)["application_methods"]), {"org/shop/Cart.add": 3})

    @each(
        {
            "a_class_with_dots": (["-I", "java.util.HashMap"], 10),
            "a_method_with_dots": (["-I", "java.util.TreeMap.put"], 40),
            "a_package_with_dots": (["-X", "com.acme.web.*"], 35),
            "a_pool": (["--thread", "http-*"], 65),
            "two_threads": (["--thread", "http-1", "--thread", "main"], 45),
        }
    )
    def test_a_filter_may_be(self, arguments, total):
        self.assertEqual(self.event(*arguments)["total"], total)

    @each(
        {
            "frame": (["-I", "HashMap"], r"no frame matches -I 'HashMap'.*'\*HashMap\*'"),
            "thread": (["--thread", "worker"], "no thread's name matches --thread 'worker'"),
            "both": (["-I", "com.acme.*", "-X", "com.acme.*"], "leave no stack"),
        }
    )
    def test_an_empty_result_says_why_for_a(self, arguments, reason):
        text = self.succeed("report", self.file(SERVICE), *arguments)
        self.assertRegex(text, rf"\A[^\n]*\n\nNo samples: [^\n]*{reason}[^\n]*\n\Z")
        result = running.hotwalk("report", "-o", "collapsed", self.file(SERVICE), *arguments)
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertRegex(result.stderr, f"the profile is empty: .*{reason}")

    def test_traces(self):
        text = self.succeed("report", "-o", "traces", self.file("a;b 1\na;c;d 3\n"))
        self.assertIn(
            "--- 3 total (75.00%), 3 samples\n  [ 0] d\n  [ 1] c\n  [ 2] a\n\n--- 1 total (25.00%), 1 sample\n",
            text,
        )

    def test_the_tree_has_the_largest_call_first_and_names_stay_text(self):
        page = self.succeed("report", "-o", "tree", self.file("a;<img src=x> 1\na;c;d 2\na 1\n"))
        self.assertEqual(
            re.findall(r"<summary>(.*) <b>(.*)</b>", page),
            [
                ("[0] 100.00% 4 self: 25.00% 1", "a"),
                ("[1] 50.00% 2 self: 0.00% 0", "c"),
                ("[2] 50.00% 2 self: 50.00% 2", "d"),
                ("[1] 25.00% 1 self: 25.00% 1", "&#60;img src=x&#62;"),
            ],
        )


OLD = """\
App.main;App.serve;App.check;java/util/regex/Matcher.matches 1000
App.main;App.serve;App.render;java/lang/String.format 3000
"""


class Comparison(WithFiles):
    def diff(self, new, *arguments, old=OLD):
        return running.hotwalk(
            "diff", self.file(old, "old"), self.file(new, "new"), "--compare", "totals", *arguments
        )

    def origins(self, new):
        return [
            (row["name"], row["change"], row["callee"])
            for row in json.loads(self.diff(new, "-o", "json").stdout)["origins"]
        ]

    def test_callers_that_only_pass_the_growth_on_are_left_out(self):
        new = OLD + "App.main;App.serve;App.check;java/lang/String.matches 2000\n"
        self.assertEqual(self.origins(new), [("App.check", 2000, "java/lang/String.matches")])
        self.assertRegex(
            self.diff(new).stdout,
            r"begins.*\n +\+2000 +1000 +3000  App\.check > String\.matches, from App\.serve\n",
        )

    def test_a_method_whose_callees_have_shrunk_as_it_grew_is_found(self):
        new = OLD.replace("3000", "900") + "App.main;App.serve;java/lang/String.matches 2000\n"
        self.assertEqual(self.origins(new), [("App.serve", 2000, "java/lang/String.matches")])

    def test_a_new_call_of_the_applications_own_method_begins_at_its_caller(self):
        new = OLD + "App.main;App.serve;App.check;App.render;java/lang/String.format 2000\n"
        self.assertIn(("App.check", 2000, "App.render"), self.origins(new)[:2])

    @each(
        {
            "above_the_limit": (OLD, OLD.replace("3000", "4100"), [], 3),
            "under_the_limit": (OLD, OLD.replace("3000", "3900"), [], 0),
            "within_noise": ("App.main 10\n", "App.main 20\n", [], 0),
            "filtered_out": (OLD, OLD.replace("3000", "9000"), ["-I", "App.check"], 0),
            "only_in_the_filtered_part": (OLD, OLD.replace("1000", "1500"), ["-I", "App.check"], 3),
        }
    )
    def test_the_gate_for_growth_that_is(self, old, new, arguments, status):
        self.assertEqual(self.diff(new, "--fail-above", "25%", *arguments, old=old).returncode, status)

    @each(
        {
            "a_gate_on_shares": (["--compare", "shares", "--fail-above", "5%"], 1, "use --compare totals"),
            "rates_without_a_duration": (["--compare", "rates"], 1, "has no rates"),
            "a_limit_without_its_sign": (["--fail-above", "0.25"], 2, "like --fail-above 25%"),
        }
    )
    def test_refusal_of(self, arguments, status, cure):
        result = self.diff(OLD, *arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(cure, result.stderr)
