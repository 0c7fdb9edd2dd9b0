#!/bin/sh
# Packs a finished build. Usage: build-deb.sh VERSION BUILD_DIRECTORY
set -eu
umask 022
cd "$(dirname "$0")/.."

version=$1
architecture=$(dpkg --print-architecture)
package=$2/hotwalk_${version}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/hotwalk

make -s install BUILD="$2" DESTDIR="$root" PREFIX=/usr
strip "$root/usr/bin/hotwalk"
gzip -9n "$root/usr/share/man/man1/hotwalk.1"
install -D -m 644 deploy/hotwalk.service "$root/usr/lib/systemd/system/hotwalk.service"
install -D -m 644 deploy/hotwalk.env "$root/etc/default/hotwalk"
install -D -m 644 -t "$root/usr/share/doc/hotwalk" README.md CHANGELOG.md
install -D -m 644 -t "$root/usr/share/doc/hotwalk/docs" docs/*.md docs/*.png

touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/hotwalk" 2>/dev/null | sed 's/^shlibs:Depends=//')
mkdir "$root/DEBIAN"
echo /etc/default/hotwalk >"$root/DEBIAN/conffiles"
cat >"$root/DEBIAN/control" <<END
Package: hotwalk
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The hotwalk authors} <${DEBEMAIL:-root@localhost}>
Section: devel
Priority: optional
Depends: $libraries
Installed-Size: $(du -sk "$root" | cut -f 1)
Description: JVM profiler that works from outside the JVM
 Samples HotSpot JVMs with BPF: no agent, flag, attach, signal or safepoint.
 The service for continuous profiling is installed but not started.
END

# A service that the operator has started follows upgrades, and ends with the package.
cat >"$root/DEBIAN/postinst" <<'END'
#!/bin/sh
[ -d /run/systemd/system ] && [ -z "${DPKG_ROOT:-}" ] || exit 0
systemctl daemon-reload && systemctl try-restart hotwalk.service || true
END
cat >"$root/DEBIAN/prerm" <<'END'
#!/bin/sh
[ "$1" = remove ] && [ -d /run/systemd/system ] && [ -z "${DPKG_ROOT:-}" ] || exit 0
systemctl disable --now hotwalk.service || true
END
chmod 755 "$root/DEBIAN/postinst" "$root/DEBIAN/prerm"
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
