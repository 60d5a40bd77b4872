#!/bin/sh
# Run in new mount and process namespaces. It lays a throwaway layer over this machine's own
# root, so that the installer meets real paths, users, sudo and pip, and changes nothing real.
set -eu
work=$1 port=$2 root=$1/root
mkdir "$work/layer" "$root"
mount -t tmpfs tmpfs "$work/layer"
mkdir "$work/layer/upper" "$work/layer/work"
mount -t overlay overlay -o "lowerdir=/,upperdir=$work/layer/upper,workdir=$work/layer/work" "$root"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/run"
mount -t tmpfs -o size=900m,mode=755 tmpfs "$root/opt"
for file in hosts resolv.conf; do
    rm -f "$root/etc/$file"
    cp "/etc/$file" "$root/etc/$file"
done
mkdir "$root/run/sshd"
install -m 755 "$(dirname "$0")/systemctl.py" "$root/usr/local/bin/systemctl"
install -m 600 "$work/host_key" "$root/etc/ssh/scratch_key"
install -m 644 "$work/user_key.pub" "$root/etc/ssh/scratch_users"
chroot "$root" useradd --create-home --password '*' --shell /bin/bash doorowner
echo 'doorowner ALL=(ALL) NOPASSWD: ALL' > "$root/etc/sudoers.d/doorowner"
chroot "$root" /usr/sbin/sshd -D -e -f /dev/null -h /etc/ssh/scratch_key \
    -o "ListenAddress=127.0.0.1:$port" -o AuthorizedKeysFile=/etc/ssh/scratch_users \
    -o PasswordAuthentication=no -o LogLevel=ERROR &
wait
