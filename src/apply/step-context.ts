import type { Machine } from '../host/machine.js';
import { advice, muster, type Text } from '../model/advice.js';
import { type ApiEndpoint, apiEndpointOf } from '../model/api-endpoint.js';
import type { RunEvent, StepLabel } from '../model/event.js';
import type { HostFacts } from '../model/host-facts.js';
import { isLoggedIn, type Observed, type ObservedNode } from '../model/observed.js';
import type { PlanRequest } from '../model/plan-request.js';
import { OperatorError, Refusal } from '../model/problem.js';
import type { ClusterIdentity, ClusterRecord, HostRecord } from '../model/record.js';
import type { PartStatus } from '../model/rollout.js';
import { type StepTraits, traitsOf } from '../model/step-traits.js';
import type { Step } from '../model/step.js';
import type { Clients } from '../observe/clients.js';
import { isInOtherCluster, isRecordedMachine, isUnmatchedNode, ownNode } from '../plan/inventory/match-hosts.js';
import { nodeNotMatched } from '../plan/membership/decide-host.js';
import { checkNotClone } from '../plan/safety/clones.js';
import type { Session } from '../session/session.js';
import type { Backup } from '../state/backup.js';
import { pollUntilDone } from '../util/clock.js';
import type { InFlight } from '../util/in-flight.js';
import { stepLabel } from './executor.js';
import type { JoinCredentialIssuer } from './join-credentials.js';
import type { Lenders } from './lenders.js';
import type { Turn } from './turn.js';

/** How long a change that the API has accepted may take to show. */
export const API_MS = 20_000;

/** What the steps of one run share. */
export interface PlanRun {
  readonly session: Session;
  readonly request: PlanRequest;
  /** The hosts as the plan saw them. */
  readonly observed: Observed['hosts'];
  readonly statesOutage: boolean;
  readonly issuer: JoinCredentialIssuer;
  /** For each set of files that the run uploads. */
  readonly lenders: Map<string, Lenders>;
  /** By the address of the master that is looked at. */
  readonly peerLooks: InFlight<PartStatus[]>;
  readonly backup?: Backup;
  readonly report: (event: RunEvent) => void;
}

interface InspectOptions {
  readonly address?: string;
  /** First waits for a job that an interrupted run left running. */
  readonly whenIdle?: boolean;
  readonly withJoinFacts?: boolean;
}

export interface InspectedMachine {
  readonly machine: Machine;
  readonly facts: HostFacts;
}

/** Everything that a step may use. A step logs in only through this, so it never changes the wrong machine. */
export class StepContext {
  readonly session: Session;
  readonly request: PlanRequest;
  readonly issuer: JoinCredentialIssuer;
  readonly label: StepLabel;
  readonly traits: StepTraits;
  private lastProgress?: { readonly text: string; readonly deadline?: number };

  constructor(
    private readonly run: PlanRun,
    private readonly step: Step,
    readonly turn: Turn,
  ) {
    ({ session: this.session, request: this.request, issuer: this.issuer } = run);
    this.label = stepLabel(step);
    this.traits = traitsOf(step);
  }

  get clients(): Clients {
    return this.session.clients;
  }

  /** Whether the plan has said that the API stops. */
  get statesOutage(): boolean {
    return this.run.statesOutage;
  }

  get lenders(): PlanRun['lenders'] {
    return this.run.lenders;
  }

  get peerLooks(): PlanRun['peerLooks'] {
    return this.run.peerLooks;
  }

  get record(): ClusterRecord {
    return this.session.store.record;
  }

  get identity(): ClusterIdentity {
    const { identity } = this.record;
    if (!identity) throw new Error('There is no cluster.');
    return identity;
  }

  get apiEndpoint(): ApiEndpoint {
    return apiEndpointOf(this.session.desired, this.record);
  }

  get host(): HostRecord {
    const host = this.record.hosts.get(this.label.host);
    if (!host) throw new Error(`${this.label.host} is not in the record.`);
    return host;
  }

  get backup(): Backup {
    if (!this.run.backup) throw new Error(`The step ${this.label.kind} belongs only in the plan of a restore.`);
    return this.run.backup;
  }

  update(fields: Partial<HostRecord>): Promise<void> {
    return this.session.store.change({ put: [{ ...this.host, ...fields }] });
  }

  /** Logs in to the step's host, or to another recorded one, and refuses unless it is still the expected machine. */
  async connect(address = this.label.host): Promise<Machine> {
    return (await this.inspect({ address })).machine;
  }

  /** The same, for a step that also needs the host's facts. */
  async inspect({
    address = this.label.host,
    whenIdle,
    withJoinFacts,
  }: InspectOptions = {}): Promise<InspectedMachine> {
    if (this.traits.machine === 'none') throw new Error(`The step ${this.label.kind} may not log in to a host.`);
    const machine = await this.clients.connect(this.session.targets.of(address));
    if (whenIdle) await this.awaitEarlierJob(machine);
    return { machine, facts: await this.assertExpectedMachine(machine, address, withJoinFacts) };
  }

  /** Reads the host's facts again, and refuses unless it is still the expected machine. */
  async assertExpectedMachine(machine: Machine, address = this.label.host, withJoinFacts = false): Promise<HostFacts> {
    const facts = await machine.inspect(this.session.desired.kubeadm, withJoinFacts);
    const host = this.record.hosts.get(address);
    if (!this.isExpectedMachine(address, machine.hostKey, facts)) {
      throw new Refusal({
        code: 'another-machine',
        message: `The machine at ${address} is no longer the ${host ? `recorded ${host.name}` : 'one that the plan saw'}, and was not touched.`,
        next: advice`See what is there now with: ${muster('status')}`,
      });
    }
    const clone = host && checkNotClone(host, facts, this.record);
    if (clone) throw new Refusal(clone);
    return facts;
  }

  /** The host's Node, or undefined if it is gone. A Node of that name that belongs to another machine is refused. */
  async node(): Promise<ObservedNode | undefined> {
    const [node] = await this.clients.kube.nodes.list(this.host.name);
    if (node && isUnmatchedNode(this.host, node, this.record)) throw new Refusal(nodeNotMatched(node));
    return ownNode(this.host, node);
  }

  /** Polls until nothing is `pending`, and shows what is meanwhile. Returns what is still pending at the deadline. */
  poll(timeoutMs: number, pending: () => Promise<string | undefined>): Promise<string | undefined> {
    const { clock } = this.clients;
    const deadline = clock.now() + timeoutMs;
    return pollUntilDone(clock, timeoutMs, async () => {
      const text = await pending();
      if (text !== undefined) this.progress(text, deadline);
      return text;
    });
  }

  /** Polls for the step's result, and fails the step if it does not appear in time. */
  async awaitResult(timeoutMs: number, pending: () => Promise<string | undefined>): Promise<void> {
    const missing = await this.poll(timeoutMs, pending);
    if (missing === undefined) return;
    const message = `The result of ${this.label.kind} on ${this.label.name} could not be confirmed: ${missing}.`;
    throw new OperatorError({
      code: 'unconfirmed',
      message,
      next: advice`Check ${muster('status')}, and run the same command again.`,
    });
  }

  /** See `Step.turnAfter`. */
  async awaitTurn(purpose: string): Promise<void> {
    if (this.step.turnAfter !== undefined) this.progress(`waiting for its turn ${purpose}`);
    await this.turn.comes;
  }

  /** Waits for a job that an interrupted run left running on the host, if there is one. */
  awaitEarlierJob(machine: Machine): Promise<void> {
    return machine.awaitJob((timeoutMs) =>
      this.announce('waiting for a job that an earlier run left running', timeoutMs),
    );
  }

  /** Shows work that starts now, and is stopped if it takes longer than `timeoutMs`. */
  announce(text: string, timeoutMs: number): void {
    this.progress(text, this.clients.clock.now() + timeoutMs);
  }

  /** Shows what the step is doing or waiting for. `deadline` is the time at which it gives up. */
  progress(text: string, deadline?: number): void {
    if (text === this.lastProgress?.text && deadline === this.lastProgress.deadline) return;
    this.lastProgress = { text, deadline };
    this.run.report({
      event: 'progress',
      ...this.label,
      text,
      ...(deadline && { deadline: new Date(deadline).toJSON() }),
    });
  }

  readonly log = (text: string): void => this.run.report({ event: 'log', ...this.label, text });

  warn(text: Text): void {
    this.run.report({ event: 'warning', text });
  }

  /** A step that adds a host expects the machine that the plan saw. Any other expects the recorded one. */
  private isExpectedMachine(address: string, hostKey: string, facts: HostFacts): boolean {
    const seen = this.run.observed.get(address);
    if (this.traits.machine === 'observed' && address === this.label.host && isLoggedIn(seen))
      return seen.hostKey === hostKey && seen.facts.machineId === facts.machineId;
    const host = this.record.hosts.get(address);
    if (!host) return false;
    return isRecordedMachine(host, { hostKey, facts }) && !isInOtherCluster(host, facts, this.record);
  }
}
