/** The cluster's own registry, as the record has it. Its images go by `repository:tag`. */
export interface ClusterRegistry {
  /** The host that serves it. Any other host with the role `registry` is a standby. */
  readonly address: string;
  readonly domain: string;
  /** What the domain stands for on every host. */
  readonly target: string;
  /** The images that muster has put there from cluster images. Absent if sealos or release 0.1.0 filled it. */
  readonly supplied?: readonly string[];
  /** Those of them that it was last filled with. A standby that lacks one has missed that. */
  readonly latest?: readonly string[];
  /** Its other images when it was last seen, so that they can be named once its host is dead. */
  readonly pushed?: readonly string[];
}

/** From each image's `repository:tag` to its digest. */
export type RegistryImages = Readonly<Record<string, string>>;

/** The registry on one host that has a rootfs image's files. */
export interface RegistryFacts {
  /** One that is `absent` was never set up there, or has lost its images. */
  readonly state: 'serving' | 'stopped' | 'absent';
  readonly images: RegistryImages;
}

export type RegistryAction = Readonly<
  // Fills and starts it. `images` are the rootfs and patch images. `older` is a rootfs image that some hosts still run.
  | {
      kind: 'registry';
      images: readonly string[];
      applications: readonly string[];
      nodeAddress: string;
      older?: string;
      standby?: true;
    }
  // For a host that has the images already, so it needs no cluster image.
  | { kind: 'start-registry'; nodeAddress: string; standby?: true }
  | { kind: 'point-registry' }
  // From the registry of another host. With `replaces`, a tag that both have becomes what it is there.
  | { kind: 'copy-images'; from: string; replaces: boolean }
  // The container images that an upgrade to this version will start.
  | { kind: 'pull-images'; version: string }
>;

/** The images that a copy from `source` would give to `target`. */
export function listLacking(source: RegistryImages, target: RegistryImages, replaces: boolean): string[] {
  return Object.keys(source).filter((name) => (replaces ? source[name] !== target[name] : !(name in target)));
}

/** The images in these files of a registry's storage. */
export function tagsIn(files: readonly { readonly path: string }[]): string[] {
  return files.flatMap(({ path }) => {
    const [, repository, tag] =
      /^docker\/registry\/v2\/repositories\/(.+)\/_manifests\/tags\/([^/]+)\/current\/link$/.exec(path) ?? [];
    return tag === undefined ? [] : `${repository}:${tag}`;
  });
}
