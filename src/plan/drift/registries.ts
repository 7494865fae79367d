import type { HostFacts } from '../../model/host-facts.js';
import type { Registries } from '../../model/settings.js';
import { formatList } from '../../util/words.js';
import type { HostWork } from '../builder.js';
import { stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';
import type { PlanInput } from '../plan-input.js';

/** Gives a host the Clusterfile's `registries`, or takes away those that it no longer has. */
export function planRegistries(facts: HostFacts | undefined, { desired, observed }: PlanInput): HostWork | undefined {
  const { registries = {} } = desired.settings;
  if (facts && (observed.assumed || hasRegistries(facts, registries))) return undefined;
  const names = Object.keys(registries);
  if (!facts && names.length === 0) return undefined;
  return { kind: 'configure-registries', detail: names.length > 0 ? formatList(names) : 'delete our hosts.toml files' };
}

export function repairRegistries(host: WorkingHost, { builder, input }: Projection): void {
  const work = planRegistries(host.facts, input);
  if (work) builder.add({ ...work, ...stepTarget(host, 'its registries differ from the Clusterfile') });
}

export function hasRegistries({ marks }: HostFacts, registries: Registries): boolean {
  return (marks?.registries ?? '{}') === JSON.stringify(registries);
}
