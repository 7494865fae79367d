import { advice, muster, type Text } from '../../model/advice.js';
import type { Document } from '../../model/desired.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import { minorOf } from '../../model/version.js';
import { inSubnet } from '../../util/address.js';
import { formatDuration } from '../../util/duration.js';
import { groupBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { needsSoftware } from '../software/image-steps.js';
import { activeVip } from '../vip/active-vip.js';
import { checkLink } from '../vip/checks.js';
import { checkConflicts } from './conflicts.js';
import { type Finding, isIgnored, type Subject } from './finding.js';
import { checkImageFit } from './images.js';
import { checkReachability } from './reachability.js';
import { checkRuntime } from './runtime.js';
import { checkSoftware } from './software.js';
import { checkSystem } from './system.js';

/** A host that is to join, under this name and address. */
export interface Candidate {
  readonly entry: MatchedHost;
  readonly facts: HostFacts;
  readonly name: string;
  readonly nodeAddress: string | undefined;
}

const NODE_NAME = /^(?=.{1,63}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const CLOCK_TOLERANCE_MS = 5000;

export function candidateOf(entry: MatchedHost, facts: HostFacts, { desired }: PlanInput): Candidate {
  const { nodeSubnet } = desired.settings;
  const usable = facts.addresses.filter((address) => nodeSubnet === undefined || inSubnet(address, nodeSubnet));
  const known = [entry.recorded?.nodeAddress, entry.address].find((address) => usable.includes(address ?? ''));
  return { entry, facts, name: entry.name, nodeAddress: known ?? usable[0] };
}

/** Every reason why a host could not join, found before anything changes. */
export class Preflight {
  /** The version that joining hosts must have. */
  readonly version: string | undefined;
  /** The masters of a cluster that is to be created. The first runs `kubeadm init`. */
  private readonly newMasters: readonly Candidate[];
  private readonly clockAheadMs: number;
  private readonly names: Map<string, { key: string; address: string }[]>;
  private readonly nodeAddresses: Map<string, { key: string; address: string }[]>;
  private readonly machineIds: Map<string, { key: string; address: string }[]>;

  constructor(
    private readonly input: PlanInput,
    private readonly inventory: Inventory,
    candidates: readonly Candidate[],
  ) {
    const { record, observed } = input;
    this.newMasters = record.identity ? [] : candidates.filter(({ entry }) => entry.wanted?.role === 'master');
    // By the Clusterfile's role: a worker of a cluster that was reset may be the first master of the next.
    const listedMasters = inventory.entries.filter(({ wanted }) => wanted?.role === 'master');
    const firstKubeadm = listedMasters.map(({ facts }) => facts?.joinFacts?.kubeadm).find(Boolean);
    this.version = observed.api?.version ?? record.identity?.version ?? currentSoftware(input).version ?? firstKubeadm;

    // Hosts must agree with the cluster, whatever the operator's clock says. In a new one, the majority is right.
    const serving = inventory.entries
      .filter(({ recorded }) => recorded?.role === 'master' && recorded.phase === 'joined')
      .flatMap(({ facts }) => facts ?? []);
    const offsets = serving.length > 0 ? serving : [{ clockAheadMs: 0 }, ...candidates.map(({ facts }) => facts)];
    const sorted = offsets.map(({ clockAheadMs }) => clockAheadMs).sort((a, b) => Math.abs(a) - Math.abs(b));
    this.clockAheadMs = sorted[Math.floor((sorted.length - 1) / 2)] ?? 0;

    const recorded = [...record.hosts.values()];
    const unmanaged = inventory.unmanagedNodes.map(({ name, addresses }) => ({
      name,
      nodeAddress: addresses[0],
      address: `the Node ${name}`,
    }));
    const joining = candidates.map(({ entry, name, nodeAddress }) => ({ address: entry.address, name, nodeAddress }));
    const index = (hosts: { address: string; key?: string }[]): Preflight['names'] =>
      groupBy(
        hosts.map(({ address, key = '' }) => ({ address, key })),
        ({ key }) => key,
      );
    const present = [...recorded.filter(({ phase }) => phase !== 'tombstone'), ...unmanaged, ...joining];
    this.names = index(present.map(({ address, name }) => ({ address, key: name })));
    this.nodeAddresses = index(present.map(({ address, nodeAddress }) => ({ address, key: nodeAddress })));
    // Tombstones count here, because a machine that answers with their ID may yet be wiped.
    this.machineIds = index([
      ...recorded.map(({ address, machineId }) => ({ address, key: machineId })),
      ...candidates.map(({ entry, facts }) => ({ address: entry.address, key: facts.machineId })),
    ]);
  }

  /** Returns what stops the join, and gives the rest to `warn`. */
  check(candidate: Candidate, warn: (text: Text) => void): Problem[] {
    if (this.input.observed.assumed) return [];
    const { entry, facts } = candidate;
    const { init, join } = this.input.desired.kubeadm;
    const document = this.newMasters[0] === candidate ? init : join;
    // A recorded host is wiped before it joins, so what our own cluster has there is not in the way.
    const isWipedFirst = entry.recorded !== undefined && entry.access === 'logged-in';
    const occupied = isWipedFirst ? [] : checkConflicts(entry, facts, document, this.input);
    const findings: Finding[] = [
      ...this.checkIdentity(candidate),
      ...this.checkClock(candidate),
      ...(facts.joinFacts ? checkSoftware(entry, facts.joinFacts, this.input, this.version) : []),
      ...this.checkSystem(candidate, document),
      ...checkImageFit(entry, facts, this.inventory.entries, this.input),
      ...occupied,
      ...this.checkVip(candidate),
    ].filter((finding: Finding) => !isIgnored(finding, document));
    for (const { message, next } of findings.filter(({ isWarning }) => isWarning)) warn(advice`${message} ${next}`);
    return findings.filter(({ isWarning }) => !isWarning);
  }

  private checkSystem({ entry, facts, name, nodeAddress = '' }: Candidate, document: Document): Finding[] {
    const { input } = this;
    const { joinFacts, system } = facts;
    if (!joinFacts || !system) return [];
    const { kind } = currentSoftware(input);
    const preparedBy = kind === 'release' ? 'install' : kind === 'image' && needsSoftware(entry) ? 'image' : undefined;
    const minor = minorOf(this.version ?? joinFacts.kubeadm ?? '');
    const subject: Subject = { entry, name, nodeAddress, facts, joinFacts, system, document, minor, preparedBy, input };
    return [
      ...checkSystem(subject),
      ...checkRuntime(subject),
      ...checkReachability(subject, this.inventory.entries, this.newMasters),
    ];
  }

  private *checkIdentity({ entry, facts, name, nodeAddress }: Candidate): Iterable<Problem> {
    const { address } = entry;
    const { record, observed, desired } = this.input;
    const others = (index: Preflight['names'], key: string): string[] => [
      ...new Set((index.get(key) ?? []).slice(0, 8).flatMap((host) => (host.address === address ? [] : host.address))),
    ];
    const rename = `Give ${address} another name there, with: hostnamectl set-hostname NAME`;

    if (!NODE_NAME.test(name) || name.startsWith('localhost')) {
      yield { code: 'bad-name', message: `The hostname of ${address}, "${name}", cannot name a Node.`, next: rename };
    }
    const sameName = others(this.names, name);
    if (sameName.length > 0) {
      yield {
        code: 'duplicate-name',
        message: `${address} has the name ${name}, as ${formatList(sameName)} has.`,
        next: rename,
      };
    }

    // A recorded clone that joins again, and a host of the cluster that has moved to this address, keep their IDs.
    const isNewId = facts.machineId !== '' && facts.machineId !== entry.recorded?.machineId;
    const clones = isNewId && facts.kubernetesFiles.length === 0 ? others(this.machineIds, facts.machineId) : [];
    if (clones.length > 0) {
      yield {
        code: 'duplicate-machine-id',
        message: `${name} has the same machine ID as ${formatList(clones)}, so a wipe could not tell them apart.`,
        next: `To give ${address} its own, run there: rm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup && reboot`,
      };
    }

    const fence = entry.recorded?.name === name ? undefined : observed.api?.fences.find((each) => each.name === name);
    if (fence) {
      const cleanup = record.hosts.has(fence.address)
        ? advice`Wipe the old one with: ${muster('node cleanup', name)}\n`
        : '';
      const next = advice`${cleanup}If it is gone for good, run: ${muster('node forget', name, '--lift-fence')}`;
      yield {
        code: 'fenced',
        message: `The name ${name} is fenced, because a host of that name was removed by force.`,
        next,
      };
    }

    if (nodeAddress === undefined) {
      const message = `${name} has no address ${desired.settings.nodeSubnet ? `in ${desired.settings.nodeSubnet}` : 'of its own'}.`;
      yield { code: 'no-node-address', message, next: 'Check its interfaces, and nodeSubnet in Settings.' };
    } else if (others(this.nodeAddresses, nodeAddress).length > 0) {
      const message = `${name} has the node address ${nodeAddress}, as ${formatList(others(this.nodeAddresses, nodeAddress))} has.`;
      yield {
        code: 'duplicate-address',
        message,
        next: 'Name the network that the hosts share as nodeSubnet in Settings.',
      };
    }
  }

  private checkVip({ entry, name, facts, nodeAddress }: Candidate): Problem[] {
    const vip = entry.wanted?.role === 'master' ? activeVip(this.input) : undefined;
    const problem = vip && checkLink(vip, name, facts, nodeAddress);
    return problem ? [problem] : [];
  }

  private *checkClock({ name, facts }: Candidate): Iterable<Problem> {
    const skew = facts.clockAheadMs - this.clockAheadMs;
    if (Math.abs(skew) <= CLOCK_TOLERANCE_MS) return;
    const message = `The clock of ${name} is ${formatDuration(Math.abs(skew))} ${skew > 0 ? 'ahead' : 'behind'}.`;
    yield { code: 'clock', message, next: 'Set it there, for example with: timedatectl set-ntp true' };
  }
}
