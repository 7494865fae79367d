import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Image, writeImageArchive } from './image-archive.js';
import type { StockImages } from './kubernetes.js';
import { inRootfs } from './rootfs.js';

export const busyboxImage = 'lab.invalid/busybox:1';
export const haproxyImage = 'lab.invalid/haproxy:3.0';
export const etcdImageTag = '3.5.16-0';

type Files = Image['files'];

const libraryFolder = '/lib/x86_64-linux-gnu';
const sleepForever = 'trap exit TERM INT; /bin/busybox sleep 2147483647 & wait';
const shell = (script: string) => ['/bin/busybox', 'sh', '-c', script];

// A connection to the API that precedes kube-proxy's rules would hang for 30 s, so CoreDNS waits for them.
// conda-forge's CoreDNS is older than kubeadm's and does not know the cache's `disable` option.
const startCoredns = `
  for _ in 1 2 3 4 5 6 7 8 9 10; do /bin/busybox nc -w 1 $KUBERNETES_SERVICE_HOST 443 -e /bin/busybox true && break; done
  /bin/busybox grep -v disable /etc/coredns/Corefile > /dev/shm/Corefile
  exec /coredns -conf /dev/shm/Corefile`;

/** Writes an archive of every image that a cluster needs into the root file system's /images. */
export async function writeImages(rootfs: string, bin: string, stock: StockImages): Promise<void> {
  const directory = join(rootfs, 'images');
  await mkdir(directory);
  const images = await describeImages(rootfs, bin, stock);
  await Promise.all(images.map((image) => writeImageArchive(directory, image)));
}

async function describeImages(rootfs: string, bin: string, stock: StockImages): Promise<Image[]> {
  const debian = (...paths: string[]): Files => Object.fromEntries(paths.map((path) => [path, join(rootfs, path)]));
  const loader = { '/lib64/ld-linux-x86-64.so.2': join(rootfs, libraryFolder, 'ld-linux-x86-64.so.2') };
  const libc = { ...loader, ...debian(`${libraryFolder}/libc.so.6`, `${libraryFolder}/libm.so.6`) };
  const busybox = { ...libc, ...debian('/bin/busybox') };

  const librariesOf = async (program: string) =>
    debian(...((await inRootfs(rootfs, `ldd ${program}`)).match(/(?<==> )\/\S+/g) ?? []));
  const programs = (folder: string, ...names: string[]): Files => ({
    ...libc,
    ...Object.fromEntries(names.map((name) => [`/usr/local/bin/${name}`, join(folder, name)])),
  });

  const xtables = '/usr/sbin/xtables-nft-multi';
  const iptables = ['iptables', 'ip6tables']
    .flatMap((tool) => [tool, `${tool}-save`, `${tool}-restore`])
    .map((tool) => [`/usr/sbin/${tool}`, join(rootfs, xtables)] as const);

  return [
    ...['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((part) => ({
      name: stock(part),
      files: programs(bin, part),
    })),
    {
      name: stock('kube-proxy'),
      files: {
        ...programs(bin, 'kube-proxy'),
        ...Object.fromEntries(iptables),
        ...(await librariesOf(xtables)),
        ...debian(`/usr${libraryFolder}/xtables`),
      },
    },
    {
      name: stock('etcd').replace(/[^:]+$/, etcdImageTag),
      files: programs(join(rootfs, 'usr/bin'), 'etcd', 'etcdctl', 'etcdutl'),
    },
    {
      name: stock('coredns'),
      entrypoint: shell(startCoredns),
      files: { ...busybox, '/coredns': join(bin, 'coredns') },
    },
    // kubeadm's upgrade runs `pause -v` as a Job and needs it to end.
    { name: stock('pause'), entrypoint: shell(`[ $0 = -v ] && exit 0; ${sleepForever}`), files: busybox },
    { name: busyboxImage, entrypoint: shell(sleepForever), files: busybox },
    {
      name: haproxyImage,
      entrypoint: ['haproxy', '-W', '-db', '-f', '/usr/local/etc/haproxy/haproxy.cfg'],
      files: { ...programs(join(rootfs, 'usr/sbin'), 'haproxy'), ...(await librariesOf('/usr/sbin/haproxy')) },
    },
  ];
}
