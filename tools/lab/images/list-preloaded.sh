# Runs inside the lab's root file system, on a copy of containerd's store: prints each image's name and digest.
set -eu
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /tmp
cp -a /var/lib/containerd /tmp/store
echo 'version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri"]' > /tmp/containerd.toml
containerd --config /tmp/containerd.toml --root /tmp/store --log-level error >&2 &
timeout 60 sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'
ctr -n k8s.io images list | while read -r name _ digest _; do echo "$name $digest"; done
kill $! && wait
