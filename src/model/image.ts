import type { InstalledImages } from './record.js';

export type ImageType = 'rootfs' | 'patch' | 'application';

export type Variables = Readonly<Record<string, string>>;

/** What a cluster image says about itself. It is enough to plan with, and to fetch the same image again. */
export interface ImageInfo {
  /** As the operator wrote it: a name in a registry, or the path of an archive. */
  readonly reference: string;
  /** `sha256:…` of the manifest for this architecture. */
  readonly digest: string;
  /** Of its files, labels, env and commands. Unlike `digest`, it is the same in every format and compression. */
  readonly contentDigest: string;
  /** What its archive calls it. */
  readonly names?: readonly string[];
  /** In OCI's spelling: `amd64`, `arm64`. */
  readonly architecture: string;
  readonly type: ImageType;
  readonly labels: Variables;
  /** ENV, without PATH. */
  readonly env: Variables;
  /** ENTRYPOINT then CMD. Each is a whole shell command, in which `$(VAR)` is still to be substituted. */
  readonly commands: readonly string[];
  /** The first of `commands`: those that `spec.command` does not replace. */
  readonly entrypoint: readonly string[];
  /** `v1.34.3`. Every rootfs image has one, and no other does. */
  readonly kubernetesVersion?: string;
  /** The bytes of its layers, as they are downloaded. */
  readonly size: number;
}

export interface ImageFile {
  /** Relative, without `.`, `..` or a final slash. */
  readonly path: string;
  readonly type: 'file' | 'directory' | 'symlink';
  readonly mode: number;
  /** Zero, unless it is a file. */
  readonly size: number;
  /** Of a file's content, as sha256sum prints it. */
  readonly sha256?: string;
  readonly linkTarget?: string;
}

export type Hook = 'check' | 'init-registry' | 'init-cri' | 'init' | 'clean-registry' | 'clean-cri' | 'clean';

/** The in-cluster registry, as a rootfs image sets it up. */
export interface RegistrySettings {
  readonly domain: string;
  readonly port: number;
  readonly username: string;
  readonly password: string;
  /** The folder on the registry's host from which it serves. */
  readonly data: string;
  /** The address for `domain`, if it is not that of the registry's host. */
  readonly ip?: string;
}

export interface ImageProgress {
  readonly reference: string;
  readonly phase: 'read-archive' | 'download' | 'unpack';
  readonly doneBytes: number;
  readonly totalBytes: number;
}

/** What the Clusterfile's images come to, given those that the cluster has. */
export interface ImageChoice {
  /** With every application that the file lists, installed or not. */
  readonly current: InstalledImages;
  /** A rootfs image that is to take the place of the current one. */
  readonly next?: InstalledImages['rootfs'];
  /** The rootfs image of a new cluster has an image shim. Later on, the members show that. */
  readonly usesShim?: true;
}

/** The rootfs and patch images, in the order in which they are overlaid. */
export function systemImages({ rootfs, patches }: InstalledImages): string[] {
  return [...(rootfs ? [rootfs.reference] : []), ...patches];
}

/** Every reference that the cluster has installed, now or before an upgrade. */
export function knownImages(images: InstalledImages): string[] {
  return [...systemImages(images), ...images.applications, ...(images.superseded ?? [])];
}
