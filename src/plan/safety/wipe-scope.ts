import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { FolderKind, HostFootprint, UsedFolder, WipeScope } from '../../model/wipe.js';

/** Where an operator's files may lie among the cluster's. */
const CONFIG_FOLDERS: readonly UsedFolder[] = [
  { kind: 'kubeadm', path: '/etc/kubernetes' },
  { kind: 'cni', path: '/etc/cni/net.d' },
  { kind: 'kubelet', path: '/var/lib/kubelet' },
];
const STATE_FOLDERS = ['/var/lib/cni', '/var/lib/calico', '/var/log/pods', '/var/log/containers'];

/** The kinds of folder that a host can move, and where they are unless it does. */
const DEFAULT_PATHS: Partial<Record<FolderKind, string>> = {
  kubelet: '/var/lib/kubelet',
  'kubelet-pki': '/var/lib/kubelet/pki',
  'pod-logs': '/var/log/pods',
  'etcd-wal': '',
};

/** These keep the record of 5,000 hosts within the size of a Secret. */
const MAX_USED_FOLDERS = 6;
const MAX_PREEXISTING_LENGTH = 256;

/** The recorded folders, with what the host has been `seen` to use. One that it no longer uses still holds its files. */
export function learnFolders(
  { etcdDataDir, usedFolders = [] }: HostFootprint,
  seen: readonly UsedFolder[] = [],
): Pick<HostFootprint, 'etcdDataDir' | 'usedFolders'> {
  // An etcd on a host that has no member of ours is somebody else's.
  const hasEtcd = etcdDataDir !== undefined;
  const moved = [...usedFolders, ...seen].filter(
    ({ kind, path }) => isPlainPath(path) && (DEFAULT_PATHS[kind] ?? path) !== path && (hasEtcd || kind !== 'etcd-wal'),
  );
  const distinct = moved.filter((folder, index) => !includesFolder(moved.slice(index + 1), folder));
  return {
    etcdDataDir: hasEtcd ? (seen.find(({ kind }) => kind === 'etcd')?.path ?? etcdDataDir) : undefined,
    usedFolders: distinct.length > 0 ? distinct.slice(-MAX_USED_FOLDERS) : undefined,
  };
}

/** As much of a host's inventory as the record has room for. Configuration and keys under /etc come first. */
export function summarisePreexisting(paths: readonly string[]): Pick<HostFootprint, 'preexisting' | 'morePreexisting'> {
  let room = MAX_PREEXISTING_LENGTH;
  const preexisting = paths
    .filter(isPlainPath)
    .sort()
    .filter((path) => (room -= path.length) >= 0);
  return { preexisting, morePreexisting: paths.length - preexisting.length || undefined };
}

/** The host's folders beside the standard ones. */
export function listUsedFolders({ etcdDataDir, usedFolders = [] }: HostFootprint): UsedFolder[] {
  const etcd = etcdDataDir === undefined ? [] : [{ kind: 'etcd', path: etcdDataDir } as const];
  return [...usedFolders, ...etcd].filter(({ path }) => isPlainPath(path));
}

/** What a wipe of this host takes. The Clusterfile has no say: it describes hosts that are yet to join. */
export function chooseWipeScope(host: HostFootprint, facts: HostFacts | undefined): Required<WipeScope> {
  // A file counts as the cluster's if it came after the join, but not on a host that somebody may have reset since.
  const mayEmpty = host.preexisting !== undefined && facts?.kubernetesFiles.length !== 0;
  return {
    folders: [...(mayEmpty ? CONFIG_FOLDERS.map(({ path }) => path) : []), ...STATE_FOLDERS],
    sharedFolders: [...(mayEmpty ? [] : CONFIG_FOLDERS), ...listUsedFolders(learnFolders(host, facts?.folders))],
    files: facts?.copiedFiles?.filter(isPlainPath) ?? [],
    spared: host.preexisting?.filter(isPlainPath) ?? [],
  };
}

/** The scope, with the lines that show it in a plan. */
export function planWipe({
  recorded: host = {},
  facts,
}: {
  readonly recorded?: HostFootprint;
  readonly facts?: HostFacts;
}): Required<WipeScope> & { notes: string[] } {
  const scope = chooseWipeScope(host, facts);
  const more = host.morePreexisting
    ? [`${host.morePreexisting} that the host lists in /var/lib/muster/preexisting`]
    : [];
  const lines = [
    ['empties', scope.folders],
    ["takes only Kubernetes's own files from", scope.sharedFolders.map(({ path }) => path)],
    ['deletes what muster copied there:', scope.files],
    ["takes away the Clusterfile's files:", facts?.files?.map(({ path }) => path) ?? []],
    ['keeps what was there before it joined:', [...scope.spared, ...more]],
  ] as const;
  return { ...scope, notes: lines.flatMap(([verb, paths]) => (paths.length > 0 ? `${verb} ${paths.join(', ')}` : [])) };
}

/** Refuses a wipe that would leave the cluster's files in a folder that the host has begun to use since the plan. */
export function checkWipeScope(name: string, planned: WipeScope, current: WipeScope): Problem | undefined {
  const isShown = (folder: UsedFolder): boolean =>
    includesFolder(planned.sharedFolders ?? [], folder) || (planned.folders ?? []).includes(folder.path);
  const unseen = current.sharedFolders?.find((folder) => !isShown(folder));
  return (
    unseen && {
      code: 'folders-changed',
      message: `${name} now uses ${unseen.path}, which the plan did not show, so it was not wiped.`,
      next: 'To see the new plan, run the same command again.',
    }
  );
}

function includesFolder(folders: readonly UsedFolder[], { kind, path }: UsedFolder): boolean {
  return folders.some((other) => other.kind === kind && other.path === path);
}

/** Absolute, below the root, with no `.` or `..`, and safe to print. */
function isPlainPath(path: string): boolean {
  return path.length <= 1024 && /^(\/(?!\.\.?(\/|$))[^/\p{Cc}]+)+\/?$/u.test(path);
}
