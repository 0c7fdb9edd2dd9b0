#!/usr/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs each line that arrives on the console.
export PATH=/usr/bin:/usr/sbin
busybox mkdir -p /proc /sys /dev /tmp
busybox mount -t proc proc /proc
busybox --install -s
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
# The JDKs alone nearly fill the default size.
mount -o remount,size=80% /
stty raw -echo
echo "guest is up"
# Not a loop around `read`: busybox's drops the start of a line when a job ends.
# shellcheck source=/dev/null
. /dev/console
