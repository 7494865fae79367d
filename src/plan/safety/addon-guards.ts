import { NETWORK_VERSIONS } from '../../model/network.js';
import type { Problem } from '../../model/problem.js';
import type { Blocked } from '../../model/step.js';
import { minorOf } from '../../model/version.js';
import type { Inventory } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

const PUT_BACK = 'Put it back. Until then nothing in the file is applied.';

/** A running cluster keeps its pod network. */
export function checkNetwork(input: PlanInput, { entries }: Inventory): Blocked[] {
  const refusal = input.record.identity && whyNetworkCannotChange(input);
  return refusal ? [{ host: entries[0]?.address ?? '', code: 'network-change', ...refusal }] : [];
}

function whyNetworkCannotChange({ desired, record, observed }: PlanInput): Omit<Problem, 'code'> | undefined {
  const wanted = desired.settings.network;
  const installed = record.addons?.findLast(({ network }) => network)?.network;
  if (!installed) {
    // A cluster whose creation was interrupted may have Ready Nodes from what the hosts had before.
    const ready =
      observed.assumed || record.applied?.settings.network ? undefined : observed.api?.nodes.find((node) => node.ready);
    if (!wanted || !ready) return undefined;
    return {
      message: `The cluster already has a pod network, since ${ready.name} is Ready. With ${wanted.name} beside it, old and new pods could not reach each other.`,
      next: 'Take network out of Settings. Until then nothing in the file is applied.',
    };
  }

  if (wanted?.name !== installed.name) {
    return {
      message: `network changes from ${installed.name} to ${wanted?.name ?? 'none'}. That cannot change in a running cluster: every pod has its address and its routes from ${installed.name}, and would be cut off.`,
      next: `${PUT_BACK} Another network takes a new cluster.`,
    };
  }
  const version = wanted.version ?? NETWORK_VERSIONS[wanted.name];
  if (wanted.name !== 'cilium' || Math.abs(minorOf(`v${version}`) - minorOf(`v${installed.version}`)) <= 1)
    return undefined;
  return {
    message: `Cilium would go from ${installed.version} to ${version}, and it supports only one minor version at a time.`,
    next: 'Set network.version to each minor version in turn, and apply it.',
  };
}

/** An old Clusterfile looks just like a wish to uninstall what a teammate has added since. */
export function checkTeammateAddons({ request, record, desired }: PlanInput, { entries }: Inventory): Blocked[] {
  if (request.kind === 'clusterfile' && request.upToDate) return [];
  const listed = [desired, record.applied].flatMap((file) => file?.settings.addons ?? []).map(({ name }) => name);
  return (record.addons ?? []).flatMap(({ name, network, phase, addedBy }) => {
    if (!addedBy || addedBy.folder === request.folder || network || phase === 'removing' || listed.includes(name))
      return [];
    return {
      host: entries[0]?.address ?? '',
      code: 'added-by-teammate',
      message: `The add-on ${name} was installed by ${addedBy.who} at ${addedBy.at}, and no Clusterfile applied from here has listed it.`,
      next: 'Update your checkout. If this file is current, add --up-to-date.',
    };
  });
}
