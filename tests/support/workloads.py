"""The programs that get profiled. Run as a module, it compiles them."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support import jdks
from support.paths import CACHE, CLASSES, ROOT, WORKLOADS

LIFETIME = "600"  # seconds; a workload that nobody ends stops by itself


def jars(*patterns):
    return tuple(jar for pattern in patterns for jar in sorted(Path("/usr/share").glob(pattern))[:1])


TOMCAT = jars("java/tomcat10-embed-core.jar", "java/tomcat10-annotations-api.jar")
JETTY = jars(
    *(f"java/jetty9-{part}.jar" for part in ("server", "http", "io", "util")), "java/servlet-api.jar"
)
LUCENE = jars("java/lucene-core-8*.jar")
CLOJURE = jars("java/clojure.jar", "java/spec.alpha.jar", "java/core.specs.alpha.jar")
H2 = jars("java/h2.jar")
SPRING = tuple(sorted((CACHE / "spring").glob("*.jar")))

KEEP_RECOMPILING = ("-XX:PerMethodRecompilationCutoff=-1", "-XX:PerBytecodeRecompilationCutoff=-1")
FULL_EXCEPTIONS = ("-XX:-OmitStackTraceInFastThrow",)
KEEP_INTERPRETED = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*::interpreted")


@dataclass(frozen=True)
class Workload:
    main: tuple
    options: tuple = ()
    jars: tuple = ()

    def command(self, jdk, *options):
        class_path = ":".join(map(str, (CLASSES, *self.jars)))
        return [jdk.tool("java"), "-cp", class_path, *self.options, *options, *self.main]


def simple(name, *arguments, options=(), jars=()):
    return Workload((name, LIFETIME, *map(str, arguments)), options, jars)


def accuracy_suite(version):
    web = (
        ("tomcat", simple("TomcatLoad", jars=TOMCAT))
        if version > 8
        else ("jetty", simple("JettyLoad", jars=JETTY))
    )
    return {
        "javac": simple("Javac"),
        web[0]: web[1],
        "lucene": simple("LuceneLoad", jars=LUCENE),
        "clojure": Workload(("clojure.main", WORKLOADS / "libraries/functional.clj", LIFETIME), jars=CLOJURE),
        "intrinsics": simple("Intrinsics"),
        "megamorphic": simple("Megamorphic", options=KEEP_INTERPRETED),
        "exceptions": simple("Exceptions", options=KEEP_INTERPRETED + FULL_EXCEPTIONS),
        "deoptimisation": simple("Deoptimise", options=KEEP_RECOMPILING),
    }


def real_programs():
    """They need JDK 17, and what `dependencies.sh accuracy` installs."""
    suite = accuracy_suite(17)
    return {
        **{name: suite[name] for name in ("javac", "lucene", "tomcat", "clojure")},
        "h2": simple("H2Load", jars=H2),
        "spring": simple("shop.SpringLoad", jars=SPRING),
    }


def compile_spring(name="SpringLoad", directory=CLASSES):
    """Apart from the others, since `make test` does without its jars."""
    class_path = ":".join(map(str, SPRING))
    source = WORKLOADS / f"spring/{name}.java"
    javac = jdks.newest().tool("javac")
    subprocess.run([javac, "--release", "17", "-cp", class_path, "-d", directory, source], check=True)


def compile_all(*flags):
    """Each source is compiled for the oldest JDK that can run it. Those that need a newer JDK than there is are left out."""
    libraries = WORKLOADS / "libraries"
    groups = [
        (
            8,
            [
                *WORKLOADS.glob("*.java"),
                *(libraries / f"{name}Load.java" for name in ("Web", "Jetty", "Lucene", "H2")),
            ],
        ),
        (11, [libraries / "TomcatLoad.java"]),
        (21, WORKLOADS.glob("21/*.java")),
        (22, WORKLOADS.glob("22/*.java")),
        (25, (ROOT / "tests/tools").glob("*.java")),
    ]
    jdk = jdks.newest()
    class_path = ":".join(map(str, (CLASSES, *TOMCAT, *JETTY, *LUCENE)))
    shutil.rmtree(CLASSES, ignore_errors=True)
    CLASSES.mkdir(parents=True)
    for release, sources in groups:
        if release <= jdk.version:
            # Debian's jars name others that are not installed, and lack the classes of some annotations.
            lint = "-Xlint:all,-options,-path,-classfile"
            subprocess.run(
                [
                    jdk.tool("javac"),
                    "--release",
                    str(release),
                    lint,
                    *flags,
                    "-cp",
                    class_path,
                    "-d",
                    CLASSES,
                    *sources,
                ],
                check=True,
            )


if __name__ == "__main__":
    compile_all(*sys.argv[1:])
