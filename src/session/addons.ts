import { renderManifest } from '../addon/manifest.js';
import type { Fetch } from '../addon/source.js';
import {
  type Addon,
  type AddonFacts,
  configuresNetwork,
  isCurrent,
  type ObservedAddons,
  refOf,
} from '../model/addon.js';
import { wantedAddons } from '../model/network.js';
import { OperatorError } from '../model/problem.js';
import {
  findDrift,
  findLive,
  foreignObject,
  foreignRelease,
  isForeign,
  ownerOf,
  releaseOf,
} from '../observe/addons.js';
import type { PlanInput } from '../plan/plan-input.js';
import type { Session } from './session.js';

/** Compares each add-on with the cluster. Only a manifest that is about to be applied is read or downloaded. */
export async function observeAddons(input: PlanInput, session: Session): Promise<ObservedAddons> {
  const { kube } = session.clients;
  const inspect = async (addon: Addon): Promise<[string, AddonFacts]> => {
    try {
      return [addon.name, await inspectAddon(addon, input, session)];
    } catch (error) {
      // An add-on that cannot be read must not keep hosts from being repaired.
      if (!(error instanceof OperatorError)) throw error;
      return [addon.name, { problem: error.problem }];
    }
  };
  const [facts, hasDns] = await Promise.all([
    Promise.all(wantedAddons(input.desired).map(inspect)),
    input.observed.api && kube.readiness.hasDns(),
  ]);
  return { byName: new Map(facts), lacksDns: hasDns === false };
}

async function inspectAddon(addon: Addon, { record, observed }: PlanInput, session: Session): Promise<AddonFacts> {
  const { kube } = session.clients;
  const installed = record.addons?.find(({ name }) => name === addon.name);
  let drift;
  if (installed && isCurrent(addon, installed, record.lineage)) {
    drift = observed.api && (await findDrift(kube, installed));
    if (drift === undefined) return {};
  }

  if (addon.kind === 'chart') {
    const release = observed.api && (await kube.releases.latest(addon));
    return { drift, problem: release && !release.isOurs ? foreignRelease(release) : undefined };
  }
  const fetch: Fetch = async (remote) => (await session.downloads()).fetch(remote);
  const objects = await renderManifest(addon, fetch);
  if (!observed.api) return { bringsNetwork: objects.some(configuresNetwork) };
  const refs = objects.map((object) => refOf(object, addon.namespace));

  const [live, before] = await Promise.all([findLive(kube, refs), findLive(kube, installed?.objects ?? [])]);
  // Another add-on of ours may give the object up earlier in this run. The step checks again.
  const foreign = live.find(
    (each) =>
      isForeign(each, addon.name) && !record.addons?.some(({ name }) => name === (ownerOf(each) ?? releaseOf(each))),
  );
  const staying = new Set(live.map(({ metadata }) => metadata.uid));
  const dropped = before.filter(
    ({ metadata, ref }) => !staying.has(metadata.uid) && !(ref.kind === 'Namespace' && ref.name === addon.namespace),
  );
  return {
    drift,
    problem: foreign && foreignObject(foreign, addon.name),
    dropped: dropped.filter((each) => ownerOf(each) === addon.name).map(({ ref }) => ref),
  };
}
