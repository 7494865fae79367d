import type { Architecture, RemoteFile } from './release.js';
import { compareVersions } from './version.js';

/** The `3.6.4` of `registry.k8s.io/etcd:3.6.4-0`. */
export function etcdVersionOf(image: string): string | undefined {
  return /:v?(3\.\d+\.\d+)[^/]*$/.exec(image.replace(/@.*/, ''))?.[1];
}

/** In 3.6 etcdctl no longer restores, and Kubernetes's image of etcd has had etcdutl only since 3.6.5. */
export function imageLacksEtcdutl(version: string): boolean {
  return compareVersions(version, '3.6.0') >= 0 && compareVersions(version, '3.6.5') < 0;
}

/** etcd's own release, which has etcdutl. */
export function etcdReleaseFile(version: string, architecture: Architecture): RemoteFile {
  const release = `https://github.com/etcd-io/etcd/releases/download/v${version}`;
  return { url: `${release}/etcd-v${version}-linux-${architecture}.tar.gz`, sumUrl: `${release}/SHA256SUMS` };
}
