import type { HostFacts } from '../../model/host-facts.js';
import {
  type HostSetup,
  IPV4_BRIDGE_FILTER,
  IPV4_FORWARDING,
  IPV6_BRIDGE_FILTER,
  IPV6_FORWARDING,
} from '../../model/host-setup.js';
import { formatList } from '../../util/words.js';
import type { HostWork } from '../builder.js';
import { stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { JoiningChange } from '../membership/change.js';
import type { Projection } from '../membership/projection.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { clusterRanges } from './ranges.js';

/** Under `install`, every joining host is set up. What it has now does not count, since it may be wiped first. */
export function planSetup({ entry: { facts }, join }: JoiningChange, input: PlanInput): HostWork | undefined {
  const setup = wantedSetup(join.nodeAddress, input);
  if (!setup) return undefined;
  const notes = [
    `modules: ${setup.modules.join(', ')}`,
    `set to 1: ${setup.sysctls.join(', ')}`,
    'inotify: at least 8192 instances and 524288 watches',
    ...(setup.turnsSwapOff && facts?.setup?.hasSwap ? ['swap: off, and commented out in /etc/fstab'] : []),
    ...(facts?.setup?.hasNetworkManager ? ["NetworkManager: leaves the pod network's interfaces alone"] : []),
  ];
  return { kind: 'set-up-host', setup, detail: 'now and for every boot', notes };
}

export function repairSetup(host: WorkingHost, { builder, input }: Projection): void {
  const setup = wantedSetup(host.recorded.nodeAddress, input);
  const changes = setup ? listSetupChanges(host.facts, setup) : [];
  if (!setup || changes.length === 0) return;
  const target = stepTarget(host, 'its settings differ from what a cluster needs');
  builder.add({ kind: 'set-up-host', setup, ...target, detail: 'now and for every boot', notes: changes });
}

/** What is left to do on a host. */
export function listSetupChanges({ setup: found, marks = {} }: HostFacts, setup: HostSetup): string[] {
  if (!found) return [];
  const unset = setup.sysctls.filter((name) => found.sysctls[name] !== '1');
  const files = `write the files that load ${formatList(setup.modules, 8)}, and set the sysctls`;
  return [
    ...(marks.setup === JSON.stringify(setup) ? [] : [files]),
    ...unset.map((name) => `set ${name} to 1`),
    ...(setup.turnsSwapOff && found.hasSwap ? ['turn swap off, and comment it out in /etc/fstab'] : []),
    ...(found.hasNetworkManager && !('network-manager' in marks)
      ? ["have NetworkManager leave the pod network's interfaces alone"]
      : []),
  ];
}

function wantedSetup(nodeAddress: string, input: PlanInput): HostSetup | undefined {
  if (currentSoftware(input).kind !== 'release') return undefined;
  const { kubelet, kubeProxy } = input.desired.kubeadm;
  const hasIpv6 = [nodeAddress, ...clusterRanges(input)].some((address) => address.includes(':'));
  const ipvs = kubeProxy.mode === 'ipvs' ? ['ip_vs', 'ip_vs_rr', 'ip_vs_wrr', 'ip_vs_sh'] : [];
  return {
    modules: ['overlay', 'br_netfilter', 'nf_conntrack', ...ipvs],
    sysctls: [IPV4_FORWARDING, IPV4_BRIDGE_FILTER, ...(hasIpv6 ? [IPV6_FORWARDING, IPV6_BRIDGE_FILTER] : [])],
    turnsSwapOff: kubelet.failSwapOn !== false,
  };
}
