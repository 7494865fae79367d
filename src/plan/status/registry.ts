import { advice, muster } from '../../model/advice.js';
import type { Finding } from '../../model/status.js';
import { isWorking, type MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { describeImages, hasRegistryRole, listOnlyOn, registryOn } from '../software/registry-contents.js';

/** Every pod may be running, and none could start again. */
export function findRegistryDown(entries: readonly MatchedHost[], { record: { registry } }: PlanInput): Finding[] {
  const holder = entries.find(({ address }) => address === registry?.address);
  if (!registry || holder?.recorded?.phase !== 'joined') return [];
  const state = holder.access === 'dead' ? 'dead' : registryOn(holder)?.state;
  if (state === undefined || state === 'serving') return [];
  const how = { dead: 'is down with its host', stopped: 'is stopped', absent: 'has lost its images' }[state];
  const message = `The registry on ${holder.name} ${how}, so no container whose image is in ${registry.domain} can start.`;
  const next = advice`To ${state === 'dead' ? 'move' : 'repair'} it, run: ${muster('apply')}`;
  return [{ wholeCluster: true, code: 'registry-down', message, next }];
}

/** The images that the loss of the registry's host would cost, where another host could hold them too. */
export function registryWarnings(entries: readonly MatchedHost[], input: PlanInput): string[] {
  const holder = entries.find(({ address }) => address === input.record.registry?.address);
  const others = entries.filter(isWorking).filter((entry) => entry !== holder);
  const only = holder && others.length > 0 ? listOnlyOn([holder], others, input) : [];
  if (!holder || only.length === 0) return [];
  const hasStandby = others.some(({ address }) => hasRegistryRole(address, input.desired));
  const next = hasStandby ? 'The next apply copies them.' : 'To keep a copy, give another host the role registry.';
  return [`These images are only in the registry on ${holder.name}: ${describeImages(only, input)}. ${next}`];
}
