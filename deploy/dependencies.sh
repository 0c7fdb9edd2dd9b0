#!/bin/sh
# Installs what is missing for each named purpose: build, demo, test, jvms, accuracy, weights, static, deb, image, deploy, fuzz, vm or lint. Knows Debian and its relatives.
set -eu
cd "$(dirname "$0")/.."

cache=${HOTWALK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hotwalk}
jdks=$cache/jdks

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system: make sure that the equivalents of these are installed: $*" >&2
        return
    fi
    missing=
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    if [ "$(id -u)" != 0 ]; then
        echo "Missing packages; run this again with sudo, or: sudo apt-get install$missing" >&2
        exit 1
    fi
    echo "Installing$missing"
    apt-get update -qq
    # shellcheck disable=SC2086 # one word for each package
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# A tool that came from elsewhere is as good as the package.
install_command() {
    command -v "$1" >/dev/null || install_packages "$2"
}

install_jdks() {
    if ! command -v micromamba >/dev/null; then
        install_command javac default-jdk-headless
        return
    fi
    for version in 8 11 17 21 22 23 24 25; do
        [ ! -x "$jdks/$version/bin/java" ] || continue
        echo "Installing JDK $version in $jdks"
        rm -rf "${jdks:?}/$version"
        micromamba create -q -y -p "$jdks/$version" -c conda-forge --no-deps "openjdk=$version" >/dev/null
    done
    install_unstable_jdk 26
    install_unstable_jdk 27
}

# Debian's unstable suite has the newest JDKs. They need its libc, so their programs are pointed at the one in their root.
install_unstable_jdk() {
    root=$cache/unstable-$1-$(uname -m)
    [ ! -x "$jdks/$1/bin/java" ] || return 0
    echo "Installing JDK $1 in $jdks"
    install_packages patchelf debian-archive-keyring
    deploy/debian-root.sh "$root" sid "$(uname -m)" "openjdk-$1-jdk-headless"
    rm -rf "${jdks:?}/$1" "${root:?}/home"
    cp -a "$root/usr/lib/jvm/java-$1-openjdk-$(dpkg --print-architecture)" "$root/home"
    find "$root/home" -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
    for program in "$root"/home/bin/* "$root/home/lib/jspawnhelper"; do
        patchelf --set-interpreter "$root$(patchelf --print-interpreter "$program")" "$program"
        patchelf --force-rpath --set-rpath "\$ORIGIN/../lib:$root/usr/lib/$(uname -m)-linux-gnu" "$program"
    done
    mv "$root/home" "$jdks/$1"
}

install_spring() {
    pom=tests/workloads/spring/pom.xml
    ! cmp -s "$pom" "$cache/spring/pom.xml" || return 0
    echo "Installing Spring Boot in $cache/spring"
    install_command mvn maven
    rm -rf "$cache/spring"
    mvn -q -B -f "$pom" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
        -DoutputDirectory="$cache/spring"
    cp "$pom" "$cache/spring/"
}

install_node_modules() {
    install_command npm npm
    if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
        npm ci --silent --ignore-scripts --no-audit --no-fund
        cp package-lock.json node_modules/.installed-lock.json
    fi
}

for purpose; do
    case $purpose in
    build)
        install_packages gcc make clang bpftool libc6-dev libbpf-dev libelf-dev libdw-dev libiberty-dev \
            libxxhash-dev zlib1g-dev libjansson-dev libcap-dev libunistring-dev libprotobuf-c-dev protobuf-c-compiler \
            libncurses-dev libevent-dev libssl-dev
        ;;
    demo)
        install_command javac default-jdk-headless
        ;;
    test)
        install_packages python3 binutils strace util-linux libcmocka-dev libcapstone-dev chromium \
            libtomcat10-embed-java libtomcat10-java libjetty9-java liblucene8-java libclojure-java \
            protobuf-compiler tmux musl-tools openssl groff-base time
        install_command go golang-go
        install_jdks
        install_node_modules
        ;;
    jvms)
        install_packages default-jdk-headless gradle jsvc libcommons-daemon-java libjemalloc2 libtcmalloc-minimal4 llvm \
            libh2-java
        install_spring
        ;;
    accuracy)
        install_packages libh2-java
        install_spring
        ;;
    weights)
        install_packages python3-numpy python3-scipy
        ;;
    static)
        install_packages lld debian-archive-keyring
        ;;
    deb)
        install_packages dpkg-dev binutils
        ;;
    image)
        install_packages ca-certificates
        command -v podman >/dev/null || command -v docker >/dev/null || install_packages buildah
        ;;
    deploy)
        install_packages runc buildah git
        install_command systemd-analyze systemd
        ;;
    fuzz)
        install_packages libclang-rt-dev
        ;;
    vm)
        install_packages qemu-system-x86 qemu-system-arm cpio
        ;;
    lint)
        install_packages clang-format clang-tidy shellcheck black flake8
        ;;
    *)
        echo "usage: $0 build|demo|test|jvms|accuracy|weights|static|deb|image|deploy|fuzz|vm|lint..." >&2
        exit 2
        ;;
    esac
done
