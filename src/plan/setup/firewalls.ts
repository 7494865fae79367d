import type { HostFacts } from '../../model/host-facts.js';
import type { FirewallRules } from '../../model/host-setup.js';
import { isForcedOut, type NodeRole } from '../../model/record.js';
import { isSameJson } from '../../util/equal.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, HostWork, PendingStep, PlanBuilder } from '../builder.js';
import { type Inventory, isWorking, type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { JoiningChange, MembershipChange } from '../membership/change.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { describeOpenings, openingsFor } from './openings.js';
import { clusterRanges } from './ranges.js';

interface Member {
  readonly address: string;
  readonly nodeAddress: string;
  readonly role: NodeRole;
}

/** Under `install`, each firewall that is on lets a new host in before it joins, and shuts a host out once it has left. */
export class FirewallSteps {
  /** What every join must follow. It is filled by `finish`, when it is known which joins the plan really has. */
  readonly opened: PendingStep[];
  /** The steps that give the hosts their final rules. */
  readonly settled: PendingStep[] = [];
  private readonly members: readonly Member[];
  /** The rules that each host will have after the steps so far. */
  private readonly planned = new Map<string, FirewallRules>();

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly changes: readonly MembershipChange[],
  ) {
    this.opened = builder.reserve();
    this.members = [...input.record.hosts.values()].filter((host) => !isForcedOut(host));
  }

  /** For the joining host's own firewall. */
  prepare({ entry, join }: JoiningChange): HostWork | undefined {
    if (!managesFirewall(entry, this.input)) return undefined;
    const joining = this.changes.flatMap((each) => (each.join ? { ...each.join, address: each.entry.address } : []));
    const rules = this.rulesFor(entry, join.role, [...this.members, ...joining]);
    this.planned.set(entry.address, rules);
    return planRules(rules, undefined);
  }

  /** Comes after all joins and removals have been planned. */
  finish({ entries }: Inventory): void {
    const { steps } = this.builder;
    const moves = steps.filter(({ body }) => ['init', 'join', 'force-remove', 'forget'].includes(body.kind));
    if (moves.length === 0 && this.input.request.kind !== 'clusterfile') return;
    const joining = moves.flatMap((step) => joinedBy(step) ?? []);
    const final = new Map<string, Member | undefined>(this.members.map((member) => [member.address, member]));
    for (const step of moves) final.set(step.body.host, joinedBy(step));
    const staying = [...final.values()].filter((member) => member !== undefined);
    const goneBeforeJoins = hostsGoneBeforeJoins(steps);

    for (const entry of entries.filter((each) => managesFirewall(each, this.input))) {
      const role = final.get(entry.address)?.role;
      // A host that leaves after a join must let the new host in too, since it serves until then.
      if (isWorking(entry) && joining.length > 0 && !goneBeforeJoins.has(entry.address)) this.open(entry, joining);
      if (role && (isWorking(entry) || this.planned.has(entry.address)))
        this.close(entry, this.rulesFor(entry, role, staying), moves);
    }
  }

  private open(entry: WorkingHost, joining: readonly Member[]): void {
    const rules = this.rulesFor(entry, entry.recorded.role, [...this.members, ...joining]);
    // A host that joins again has its later rules planned already.
    if (!this.planned.has(entry.address)) this.planned.set(entry.address, rules);
    const work = planRules(rules, rulesOn(entry.facts));
    if (work) this.opened.push({ body: { ...work, ...stepTarget(entry, 'must let the new hosts in') }, after: [] });
  }

  private close(entry: MatchedHost, rules: FirewallRules, after: Dependencies): void {
    const work = planRules(rules, this.planned.get(entry.address) ?? rulesOn(entry.facts));
    const target = stepTarget(entry, 'its firewall must match the cluster');
    if (work) this.settled.push(this.builder.add({ ...work, ...target }, after));
  }

  private rulesFor({ address, facts }: MatchedHost, role: NodeRole, members: readonly Member[]): FirewallRules {
    const others = members.filter((member) => member.address !== address);
    const addressesOf = (some: readonly Member[]): string[] =>
      [...new Set(some.map((each) => each.nodeAddress))].sort();
    return {
      firewalls: facts?.setup?.firewalls ?? [],
      openings: openingsFor(role, this.input),
      hosts: addressesOf(others),
      masters: role === 'master' ? addressesOf(others.filter((member) => member.role === 'master')) : [],
      ranges: clusterRanges(this.input),
    };
  }
}

/** Whether this host has a firewall on, which muster opens for the cluster. */
export function managesFirewall({ facts }: MatchedHost, input: PlanInput): boolean {
  return (facts?.setup?.firewalls.length ?? 0) > 0 && currentSoftware(input).kind === 'release';
}

/** The rules that muster gave a host, unless their files have been edited since. */
export function rulesOn(facts: HostFacts | undefined): FirewallRules | undefined {
  try {
    const rules = JSON.parse(facts?.marks?.firewall ?? '') as FirewallRules;
    return [rules.openings, rules.hosts, rules.masters, rules.ranges].every(Array.isArray) ? rules : undefined;
  } catch {
    return undefined;
  }
}

function joinedBy({ body }: PendingStep): Member | undefined {
  if (body.kind !== 'init' && body.kind !== 'join') return undefined;
  return { address: body.host, nodeAddress: body.nodeAddress, role: body.role };
}

/** The hosts whose removal waits for no join. A step on one of them could come after its wipe. */
function hostsGoneBeforeJoins(steps: readonly PendingStep[]): Set<string> {
  const earlier = steps.slice(0, steps.findIndex(joinedBy));
  return new Set(earlier.flatMap(({ body }) => (['ssh-cleanup', 'force-remove'].includes(body.kind) ? body.host : [])));
}

function planRules(rules: FirewallRules, old: FirewallRules | undefined): HostWork | undefined {
  if (isSameJson(rules, old)) return undefined;
  const notes = describeChanges(rules, isSameJson(old?.firewalls, rules.firewalls) ? old : undefined);
  return { kind: 'configure-firewall', rules, detail: `${formatList(rules.firewalls)} stays on`, notes };
}

function describeChanges(rules: FirewallRules, old: FirewallRules | undefined): string[] {
  const describe = (ports: string, hosts: string, side?: FirewallRules, other?: FirewallRules): string[] => {
    const only = (key: 'hosts' | 'masters' | 'ranges'): string[] => {
      const shared = new Set(other?.[key]);
      return side?.[key].filter((address) => !shared.has(address)) ?? [];
    };
    const openings = side?.openings.filter((each) => !other?.openings.some((same) => isSameJson(each, same)));
    const lists = [
      ['hosts', only('hosts')],
      ['masters', only('masters')],
      ['pods and Services, also to forward', only('ranges')],
    ] as const;
    return [
      ...describeOpenings(openings ?? []).map((line) => `${ports} ${line}`),
      ...lists.flatMap(([name, list]) => (list.length > 0 ? `${hosts} ${name}: ${formatList(list, 7)}` : [])),
    ];
  };
  return [...describe('open', 'let in', rules, old), ...describe('close', 'shut out', old, rules)];
}
