import type { Document } from '../../model/desired.js';
import type { Problem } from '../../model/problem.js';
import type { HostRolloutFacts, Mount, Part, PartStatus, SharedDocuments } from '../../model/rollout.js';

/** A file that a setting names. Without a `hostPath`, no volume brings it into the pod. */
interface NamedFile {
  readonly key: string;
  readonly part: Part;
  readonly path: string;
  readonly hostPath?: string;
}

interface Section {
  readonly extraArgs?: readonly { readonly name: string; readonly value: string }[];
  readonly extraVolumes?: readonly (Mount & { readonly pathType?: string })[];
}

const SECTIONS: Partial<Record<Part, string>> = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
};

/** A flag whose value is a file that the program reads as it starts. */
export function isFileFlag(name: string): boolean {
  return /(file|config|-client-(certificate|key)|-certificate-authority)$/.test(name) && name !== 'log-file';
}

/** The files that `after` needs on a host with these parts, and that `before` did not. */
export function listNewFiles(
  before: SharedDocuments,
  after: SharedDocuments,
  parts: readonly PartStatus[],
): NamedFile[] {
  const listFiles = (documents: SharedDocuments): NamedFile[] =>
    parts.flatMap(({ part, mounts }) => {
      const name = SECTIONS[part];
      if (name === undefined) return part === 'kubelet' ? listKubeletFiles(documents.kubelet) : [];
      // What is left are the volumes of kubeadm itself, of a cluster image and of patches.
      const ownVolumes = [before, after].flatMap((each) => sectionOf(each, name).extraVolumes ?? []);
      const builtIn = mounts.filter((mount) => !ownVolumes.some((volume) => volume.name === mount.name));
      return listPodFiles(part, name, sectionOf(documents, name), builtIn);
    });
  const known = new Set(listFiles(before).map((file) => JSON.stringify(file)));
  return listFiles(after).filter((file) => !known.has(JSON.stringify(file)));
}

/** The key of a setting that needs this file of the host. A path that no volume covers is taken as it is. */
export function findSettingOf(hostPath: string, documents: SharedDocuments): string | undefined {
  const root = [{ name: '', hostPath: '/', mountPath: '/' }];
  const inPods = Object.entries(SECTIONS).flatMap(([part, name]) =>
    listPodFiles(part as Part, name, sectionOf(documents, name), root),
  );
  return [...inPods, ...listKubeletFiles(documents.kubelet)].find((file) => file.hostPath === hostPath)?.key;
}

/** With `hasPatches`, kubeadm may add volumes that no document shows. */
export function checkFiles(
  host: string,
  files: readonly NamedFile[],
  { missing }: HostRolloutFacts,
  hasPatches: boolean,
): Problem[] {
  return files.flatMap(({ key, part, path, hostPath }) => {
    if (hostPath === undefined && !hasPatches) {
      return {
        code: 'file-not-mounted',
        message: `${key} names ${path}, but no volume mounts that into the pod of ${part}, which would not start.`,
        next: `Put the file on each master, and mount it with an entry in ${SECTIONS[part]}.extraVolumes.`,
      };
    }
    if (hostPath === undefined || !missing.includes(hostPath)) return [];
    return {
      code: 'missing-file',
      message: `${key} needs ${hostPath}, which ${host} does not have, so ${part} would not start.`,
      next: 'Correct the path, or list the file under files in Settings.',
    };
  });
}

function listPodFiles(part: Part, section: string, settings: Section, builtIn: readonly Mount[]): NamedFile[] {
  const { extraArgs = [], extraVolumes = [] } = settings;
  const mounts = [...builtIn, ...extraVolumes];
  const flags = extraArgs
    .filter(({ name, value }) => isFileFlag(name) && value.startsWith('/'))
    .map(({ name, value: path }) => ({
      key: `${section}.extraArgs.${name}`,
      part,
      path,
      hostPath: resolve(path, mounts),
    }));
  // The kubelet or the runtime makes the path of any other type.
  const volumes = extraVolumes
    .filter(({ pathType = '' }) => pathType !== '' && !pathType.endsWith('OrCreate'))
    .filter(({ hostPath }) => !flags.some((flag) => flag.hostPath === hostPath))
    .map(({ name, hostPath }) => ({ key: `${section}.extraVolumes.${name}`, part, path: hostPath, hostPath }));
  return [...flags, ...volumes];
}

function listKubeletFiles({ tlsCertFile, tlsPrivateKeyFile, resolvConf, authentication }: Document): NamedFile[] {
  const clientCa = (authentication as { x509?: Document } | undefined)?.x509?.clientCAFile;
  const paths = { tlsCertFile, tlsPrivateKeyFile, resolvConf, 'authentication.x509.clientCAFile': clientCa };
  return Object.entries(paths).flatMap(([key, path]) =>
    typeof path === 'string' && path.startsWith('/') ? [{ key, part: 'kubelet', path, hostPath: path }] : [],
  );
}

/** Where a path in the pod is on the host. The deepest mount hides the others. */
function resolve(path: string, mounts: readonly Mount[]): string | undefined {
  const trim = (folder = ''): string => folder.replace(/\/+$/, '');
  const [mount] = mounts
    .filter(({ mountPath }) => `${path}/`.startsWith(`${trim(mountPath)}/`))
    .sort((a, b) => trim(b.mountPath).length - trim(a.mountPath).length);
  return mount && trim(mount.hostPath) + path.slice(trim(mount.mountPath).length);
}

function sectionOf({ cluster }: SharedDocuments, name: string): Section {
  return cluster[name] ?? {};
}
