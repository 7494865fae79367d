import type { JoinOrder } from '../../src/host/join-order.js';
import type { Role } from '../../src/model/desired.js';
import type { RunEvent } from '../../src/model/event.js';
import type { ClusterRecord } from '../../src/model/record.js';
import type { Plan, Step } from '../../src/model/step.js';
import type { Node } from './cluster.js';
import type { CommandLine } from './command-line.js';
import type { Host } from './host.js';
import type { Site } from './site.js';

/**
 * Holds each effect against the design's promises, by what is true of the site and never by the planner's own rules.
 * It notes what was broken instead of throwing, because a step would catch that.
 */
export class Referee {
  readonly broken: string[] = [];
  readonly wiped = new Set<string>();
  /** Machine IDs. */
  readonly forgotten = new Set<string>();
  readonly attestedOff = new Set<string>();
  private readonly enlisted = new Set<string>();
  readonly acceptedKeys = new Set<string>();

  private steps: readonly Step[] = [];
  private readonly running = new Set<Step>();
  private readonly done = new Set<number>();
  private untouchable: Host[] = [];

  constructor(private readonly site: Site) {}

  require(holds: unknown, promise: string, detail: string) {
    if (!holds) this.broken.push(`${promise}: ${detail}`);
  }

  /** A command may not remove a member that the file lists in that role, unless it names it. */
  beginCommand({ name, words, flags }: CommandLine, listed: ReadonlyMap<string, Role>) {
    this.announce({ steps: [] });
    for (const address of flags['accept-new-host-key'] ?? []) this.acceptedKeys.add(this.site.at(address).hostKey);
    const named = [flags.rejoin, flags.with, /^node (remove|replace)/.test(name) && words].flat();
    this.untouchable = [...listed].flatMap(([address, role]) => {
      if (name === 'watch' || name === 'etcd recover' || named.includes(address)) return [];
      const [host, recorded] = [this.site.at(address), this.site.record.hosts.get(address)];
      return recorded?.phase === 'joined' && recorded.role === role && host.disk ? [host] : [];
    });
  }

  announce({ steps }: Pick<Plan, 'steps'>) {
    this.steps = steps;
    this.running.clear();
    this.done.clear();
  }

  /** The operator's consent to a plan is their word on the machines that it takes to be off. */
  consent({ steps }: Plan, { name }: CommandLine) {
    for (const step of steps) {
      if (step.kind === 'forget' && name === 'node forget') this.forgotten.add(this.recordedId(step.host));
      if (step.kind === 'dissolve') this.untouchable = [];
      if (step.kind === 'confirm-loss' && step.grounds === 'off') this.attestedOff.add(this.recordedId(step.host));
      if (step.kind === 'etcd-recover') step.dead.forEach((address) => this.attestedOff.add(this.recordedId(address)));
    }
  }

  recordedId(address: string) {
    return this.site.record.hosts.get(address)?.machineId;
  }

  onEvent(event: RunEvent) {
    if (event.event !== 'step-started' && event.event !== 'step-finished') return;
    const step = this.steps.find(({ id, kind, host }) => id === event.id && kind === event.kind && host === event.host);
    if (event.event === 'step-started') {
      const isDue = step?.after.every((id) => this.done.has(id));
      this.require(isDue, 'the printed plan runs', `${event.kind} began on ${event.name} out of turn`);
      this.running.add(step);
      return;
    }
    this.running.delete(step);
    const isOurBug = event.problem?.code === 'unexpected';
    this.require(!isOurBug, 'every failure is explained', `${event.kind} on ${event.name}: ${event.problem?.message}`);
    if (event.outcome !== 'done') return;
    this.done.add(event.id);
    this.require(this.isTrue(step), 'success is true', `${step.kind} on ${step.name} has not happened`);
  }

  onChange(host: Host, what: string) {
    const isPlanned = [...this.running].some((step) => step.host === host.address);
    this.require(isPlanned, 'the printed plan runs', `${what} on ${host.name} is no step of it`);
  }

  onLogin(host: Host) {
    const known = this.site.record.hosts.get(host.address)?.hostKey ?? host.hostKey;
    const isTrusted = known === host.hostKey || this.acceptedKeys.has(host.hostKey);
    this.require(isTrusted, 'no password goes to an unaccepted key', host.name);
  }

  onJoin(host: Host, order: JoinOrder) {
    const canReachApi = order.host.role === 'master' || order.balancer?.masters.length;
    this.require(canReachApi, 'a worker has a balancer', host.name);
    this.onChange(host, 'a join');
    this.require(this.recordedId(host.address) === host.machineId, 'credentials stay on record', `${host.name} joins`);
  }

  onWipe(host: Host) {
    this.onRemoval(host, 'a wipe');
    this.require(this.enlisted.has(host.machineId), 'only the recorded machine is wiped', host.name);
    this.require(!this.site.cluster?.seatOf(host), 'no member is wiped', host.name);
    this.wiped.add(host.name);
  }

  onMemberRemoval(id: string, isViewStale: boolean) {
    const { cluster } = this.site;
    const seat = cluster.seats.find((each) => each.id === id);
    if (!seat) return;
    this.onRemoval(seat.host, 'the removal of a member');
    this.require(seat.learner || cluster.voters.length > 1, 'the last master stays', seat.name);
    this.require(isViewStale || cluster.survivesWithout(id), 'no change costs quorum', `${seat.name} is removed`);
  }

  onRemoval(host: Host, what: string) {
    this.onChange(host, what);
    this.require(!(this.untouchable.includes(host) && host.disk), 'a listed host stays', `${what} on ${host.name}`);
  }

  onOutOfService({ host, machineId }: Node) {
    this.onRemoval(host, 'out-of-service');
    const mayRun = host.machineId === machineId && host.disk?.hasKubelet;
    this.require(!mayRun || this.attestedOff.has(machineId), 'only a host that is off is out of service', host.name);
  }

  onSave(before: ClusterRecord, after: ClusterRecord) {
    for (const host of this.site.hosts) {
      const [was, is] = [before.hosts.get(host.address), after.hosts.get(host.address)];
      if (is?.phase === 'joining' && was?.phase !== 'joining') {
        this.enlisted.add(is.machineId);
        this.attestedOff.delete(is.machineId);
        this.forgotten.delete(is.machineId);
      }
      if (!host.disk?.cluster || this.forgotten.has(host.machineId)) continue;
      const works = (recorded) => recorded?.logins.some(({ password }) => password === host.password);
      this.require(is && (works(is) || !works(was)), 'credentials stay on record', host.name);
    }
  }

  private isTrue(step: Step) {
    const { cluster } = this.site;
    const host = this.site.at(step.host);
    switch (step.kind) {
      case 'init':
      case 'join':
        return cluster?.nodes.has(step.name) && (step.role === 'node' || cluster.voters.some((s) => s.host === host));
      case 'etcd-member-remove':
        return !cluster.seats.some(({ id }) => id === step.memberId);
      case 'ssh-cleanup':
        return host.disk === undefined;
      case 'delete-node':
        return !cluster?.nodes.has(step.name);
      case 'force-remove':
        return !cluster?.nodes.has(step.name) || !cluster.fences.has(step.name);
      case 'fence':
      case 'lift-fence':
        return cluster.fences.has(step.name) === (step.kind === 'fence');
      default:
        return true;
    }
  }
}
