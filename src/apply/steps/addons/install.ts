import { renderManifest } from '../../../addon/manifest.js';
import {
  type Addon,
  addonDigest,
  type InstalledAddon,
  keyOf,
  type KubeObject,
  type ObjectRef,
  refOf,
} from '../../../model/addon.js';
import { wantedAddons } from '../../../model/network.js';
import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { findLive, foreignObject, isForeign, ownerOf } from '../../../observe/addons.js';
import type { StepContext } from '../../step-context.js';
import { applyObjects, deleteObjects, findOutdated } from './objects.js';
import { recordedAddon, saveAddon } from './record.js';
import { fetchWithProgress, prepareRelease } from './release.js';
import { awaitWorkloads } from './wait.js';

/** Installs, upgrades or repairs an add-on. All that can be refused or fail to download does so before the first change. */
export async function installAddon(step: StepOf<'install-addon'>, context: StepContext): Promise<void> {
  const addon = wantedAddons(context.session.desired).find(({ name }) => name === step.addon);
  if (!addon) throw new Error(`The Clusterfile has no add-on ${step.addon}.`);
  const { kube } = context.clients;
  const { name, kind, namespace, network, timeoutMs } = addon;
  const isNetwork = network !== undefined || step.asNetwork === true;
  const before = recordedAddon(name, context);

  const objects = withNamespace(
    kind === 'manifest' ? await renderManifest(addon, fetchWithProgress(context)) : [],
    addon,
  );
  const refs = objects.map((object) => refOf(object, namespace));
  const live = await findLive(kube, refs);
  const foreign = live.find((each) => isForeign(each, name));
  if (foreign) throw new Refusal(foreignObject(foreign, name));
  const deploy = kind === 'chart' ? await prepareRelease(addon, before, context) : undefined;

  // The old objects stay on record until they are deleted, and the new ones are on record before they exist.
  const digest = addonDigest(addon, context.record.lineage);
  const borrowed = new Set(live.filter((each) => ownerOf(each) !== name).map(({ ref }) => keyOf(ref)));
  const known = distinct([...(before?.objects ?? []), ...refs]).filter((ref) => !borrowed.has(keyOf(ref)));
  const entry: InstalledAddon = {
    name,
    kind,
    namespace,
    network,
    timeoutMs,
    digest,
    phase: 'installing',
    objects: known,
  };
  await saveAddon({ ...entry, bringsNetwork: before?.bringsNetwork }, context);

  await applyObjects(objects, live, entry, context);
  const release = await deploy?.();
  const applied = await findLive(kube, refs);
  const workloads = release?.objects ?? refs;
  // The old objects may be what serves until the new ones are ready.
  if (!isNetwork) await awaitWorkloads(entry, workloads, context);
  await deleteObjects(await findOutdated(entry, applied, context), entry, context);

  const configures = await Promise.all(workloads.map((ref) => kube.readiness.configuresNetwork(ref)));
  await saveAddon(
    {
      ...entry,
      phase: isNetwork ? 'applied' : 'ready',
      objects: applied.filter((each) => ownerOf(each) === name).map(({ ref }) => ref),
      revision: release?.revision,
      bringsNetwork: configures.includes(true) || undefined,
    },
    context,
  );
}

/** The add-on's namespace is created if it is missing. */
function withNamespace(objects: readonly KubeObject[], { namespace: name }: Addon): readonly KubeObject[] {
  const isListed = objects.some(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name);
  return isListed ? objects : [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, ...objects];
}

function distinct(refs: readonly ObjectRef[]): ObjectRef[] {
  return [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()];
}
