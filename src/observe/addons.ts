import type { Kube } from '../kube/kube.js';
import type { Release } from '../kube/releases.js';
import type { LiveObject } from '../kube/resources.js';
import { describeObject, DIGEST_ANNOTATION, type InstalledAddon, type ObjectRef, OWNER_LABEL } from '../model/addon.js';
import type { Problem } from '../model/problem.js';

/** How the cluster differs from an add-on that is on record as installed. Single fields are not compared. */
export async function findDrift(kube: Kube, installed: InstalledAddon): Promise<string | undefined> {
  if (installed.kind === 'chart') {
    const release = await kube.releases.latest(installed);
    if (!release) return 'its release is gone';
    if (release.revision !== installed.revision)
      return `its release is at revision ${release.revision}, and muster left it at ${installed.revision}`;
    return release.status === 'deployed' ? undefined : `its release is ${release.status}`;
  }
  // A Job or a pod may be deleted once it has run.
  const lasting = installed.objects.filter(({ kind }) => kind !== 'Job' && kind !== 'Pod');
  const differences = await Promise.all(
    lasting.map(async (ref) => {
      const live = await kube.resources.find(ref);
      if (!live) return `${describeObject(ref)} is gone`;
      const isSame =
        ref.kind === 'Namespace' || (ownerOf(live) === installed.name && digestOn(live) === installed.digest);
      return isSame ? undefined : `${describeObject(ref)} is not the one that muster applied`;
    }),
  );
  return differences.find(Boolean);
}

/** Those of these objects that exist. */
export async function findLive(kube: Kube, refs: readonly ObjectRef[]): Promise<LiveObject[]> {
  return (await Promise.all(refs.map((ref) => kube.resources.find(ref)))).filter((live) => live !== undefined);
}

/** The add-on whose manifest the object is from. */
export function ownerOf({ metadata }: LiveObject): string | undefined {
  return metadata.labels?.[OWNER_LABEL];
}

export function digestOn({ metadata }: LiveObject): string | undefined {
  return metadata.annotations?.[DIGEST_ANNOTATION];
}

export function releaseOf({ metadata }: LiveObject): string | undefined {
  return metadata.annotations?.['meta.helm.sh/release-name'];
}

/** A Namespace that exists is used as it is, whoever made it. */
export function isForeign(live: LiveObject, addon: string): boolean {
  return live.ref.kind !== 'Namespace' && ownerOf(live) !== addon;
}

export function foreignObject(live: LiveObject, addon: string): Problem {
  const { kind, name, namespace } = live.ref;
  const subject = `${describeObject(live.ref)} is in the add-on ${addon}`;
  const [owner, release] = [ownerOf(live), releaseOf(live)];
  if (owner ?? release) {
    const message = `${subject}, but belongs to ${owner ? `the add-on ${owner}` : `the Helm release ${release}`}. It was not touched.`;
    return {
      code: 'not-our-object',
      message,
      next: 'Keep it in only one of them. To move it, first apply its removal from the other.',
    };
  }
  const label = ['kubectl label', namespace && `-n ${namespace}`, kind.toLowerCase(), name, `${OWNER_LABEL}=${addon}`];
  return {
    code: 'not-our-object',
    message: `${subject}, but somebody else made it. It was not touched.`,
    next: `Delete it, or take it out of the manifest. To hand it over to muster, run: ${label.filter(Boolean).join(' ')}`,
  };
}

export function foreignRelease({ name, namespace }: Release): Problem {
  return {
    code: 'not-our-object',
    message: `Somebody else installed the Helm release ${name} in the namespace ${namespace}. It was not touched.`,
    next: `Give the add-on another name. To hand the release over to muster, run: kubectl label -n ${namespace} secret -l owner=helm,name=${name} ${OWNER_LABEL}=${name}`,
  };
}
