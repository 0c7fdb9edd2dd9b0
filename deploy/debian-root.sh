#!/bin/sh
# Unpacks Debian packages of any suite and architecture into a directory, without touching the host's own apt state.
# Does nothing if the directory holds those packages already. Usage: debian-root.sh [--alone] DIRECTORY SUITE ARCHITECTURE PACKAGE...
# --alone leaves out their dependencies; for a package that only names another, it takes that one.
set -eu

alone=false
if [ "$1" = --alone ]; then
    alone=true
    shift
fi
directory=$1 suite=$2
case $3 in
x86_64) architecture=amd64 ;;
aarch64) architecture=arm64 ;;
*) echo "$0: unknown architecture $3" >&2 && exit 2 ;;
esac
shift 3
wanted="$*"
[ "$(cat "$directory.packages" 2>/dev/null)" != "$wanted" ] || [ ! -d "$directory" ] || exit 0
rm -rf "$directory"

host_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -m 1 '/debian/\?$'
}

mirror=${DEBIAN_MIRROR:-$(host_mirror)}
mkdir -p "$(dirname "$directory")"
work=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$work/empty" "$work/root"
touch "$work/status"
echo "deb [arch=$architecture signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"

private() {
    tool=$1
    shift
    "$tool" -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" -o Dir::Cache="$work/cache" \
        -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/empty" \
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o APT::Sandbox::User=root \
        -o Debug::NoLocking=true -o Acquire::Retries=3 "$@"
}

echo "Fetching $* from $suite for $architecture" >&2
private apt-get -qq --error-on=any update
if $alone; then
    for package; do
        case $package in
        linux-image-*) package=$(private apt-cache depends "$package" | awk '/ Depends: linux-image/ { print $2; exit }') ;;
        esac
        (cd "$work/cache/archives" && private apt-get -qq download "$package")
    done
else
    private apt-get -qq -y --download-only --no-install-recommends install "$@" >/dev/null
fi

# Suites differ in whether packages put their files in /lib or in /usr/lib.
for merged in bin sbin lib lib64; do
    mkdir -p "$work/root/usr/$merged"
    ln -s "usr/$merged" "$work/root/$merged"
done
for package in "$work"/cache/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$work/root" \
        --exclude ./usr/share/doc --exclude ./usr/share/man --exclude ./usr/share/locale --exclude '*/lib/modules/*/kernel'
done
mv "$work/root" "$directory"
echo "$wanted" >"$directory.packages"
