"""Kernels and root file systems for the guests, fetched from Debian into the cache."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.jdks import Jdk
from support.paths import BUILD, CACHE, CLASSES, HOTWALK, NATIVE, ROOT

DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie"}
RECORD_FIXTURE = BUILD / "tests/record-fixture"


def fetch(name, suite, arch, *packages, alone=False):
    directory = CACHE / name
    subprocess.run(
        [ROOT / "deploy/debian-root.sh", *["--alone"] * alone, directory, suite, arch, *packages], check=True
    )
    return directory


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: str
    image: Path


def debian_kernel(name):
    """A name is ARCH-VERSION, and may end in -16k for aarch64 with larger pages."""
    arch, version, *pages = name.split("-")
    package = f"linux-image-arm64-{pages[0]}" if pages else f"linux-image-cloud-{DEBIAN_NAMES[arch]}"
    return Kernel(
        name,
        arch,
        next(fetch(f"kernel-{name}", SUITES[version], arch, package, alone=True).glob("boot/vmlinuz-*")),
    )


def own_kernel(image):
    with open(image, "rb") as file:
        head = file.read(0x206)
    if head[0x38:0x3C] != b"ARM\x64" and head[0x202:] != b"HdrS":
        raise SystemExit(
            f"{image} is neither an x86 bzImage nor an uncompressed arm64 Image; give one of those"
        )
    return Kernel(Path(image).name, "x86_64" if head[0x202:] == b"HdrS" else "aarch64", Path(image).resolve())


def roots(arch):
    """Debian 13's libraries sign their return addresses. Debian 12's JDK 17 and unstable's newest JDKs run on them too."""
    return (
        fetch(
            f"root-{arch}",
            "trixie",
            arch,
            "busybox-static",
            "openjdk-21-jre-headless",
            "openjdk-25-jre-headless",
        ),
        fetch(f"jdk17-{arch}", "bookworm", arch, "openjdk-17-jre-headless", alone=True),
        fetch(
            f"newest-jdks-{arch}",
            "sid",
            arch,
            "openjdk-26-jre-headless",
            "openjdk-27-jre-headless",
            alone=True,
        ),
    )


def guest_jdks(arch):
    """Their homes are links in the guest, so that a path means the same JDK on both sides."""
    newer, older, newest = roots(arch)
    return {
        version: Jdk(version, root / f"usr/lib/jvm/java-{version}-openjdk-{DEBIAN_NAMES[arch]}")
        for version, root in ((17, older), (21, newer), (25, newer), (26, newest), (27, newest))
    }


def append_archive(initramfs, directory):
    command = "find . -mindepth 1 ! -name '*.jsa' ! -path './usr/lib/*/gconv/*' | cpio --quiet -o -H newc"
    subprocess.run(command, shell=True, cwd=directory, stdout=initramfs, check=True)


def write_initramfs(arch, directory):
    """The kernel unpacks one archive over another."""
    overlay, built = Path(directory, "overlay"), BUILD / "static" / arch
    copies = {
        HOTWALK: built / "hotwalk",
        RECORD_FIXTURE: built / "tests/record-fixture",
        NATIVE: built / "tests/native",
        CLASSES: CLASSES,
        Path("/init"): Path(__file__).with_name("init.sh"),
    }
    for place, source in copies.items():
        (overlay / place.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-r", source, overlay / place.relative_to("/")], check=True)
    for jdk in guest_jdks(arch).values():
        (overlay / jdk.home.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        (overlay / jdk.home.relative_to("/")).symlink_to(Path("/usr/lib/jvm", jdk.home.name))

    with open(Path(directory, "initramfs"), "wb") as initramfs:
        for tree in (*roots(arch), overlay):
            append_archive(initramfs, tree)
    return initramfs.name
