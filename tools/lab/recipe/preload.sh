# Runs inside the root file system: imports the archives in /images into containerd's store.
set -eu
store=/var/lib/containerd
layers=/opt/lab/layers

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /tmp
echo 'version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri"]' > /tmp/containerd.toml
containerd --config /tmp/containerd.toml --root /tmp/store --log-level error &
timeout 60 sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'
for archive in /images/*.tar; do ctr -n k8s.io images import "$archive"; done
kill $! && wait

# Each host gets a copy of the store. Its bulk never changes, so that becomes links to one shared copy.
cd /tmp/store
for bulk in io.containerd.snapshotter.v1.overlayfs/snapshots/*/fs $(find io.containerd.content.v1.content -type f -size +100k); do
  mkdir -p "$layers/${bulk%/*}"
  mv "$bulk" "$layers/$bulk"
  ln -s "$layers/$bulk" "$bulk"
done
rm -rf "$store" /images
cp -a /tmp/store "$store"
