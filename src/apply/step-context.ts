import type { Machine } from '../host/machine.js';
import { waitOut } from '../model/clock.js';
import type { RunEvent, StepLabel } from '../model/event.js';
import type { HostFacts, LiveNode } from '../model/live.js';
import { OperatorError, Refusal } from '../model/problem.js';
import type { ClusterRecord, HostRecord } from '../model/record.js';
import type { Request } from '../model/request.js';
import type { World } from '../observe/world.js';
import { hasDefected, isRecordedMachine, ownNode } from '../plan/roll-call.js';
import type { Session } from './session.js';
import type { Tickets } from './tickets.js';

/** What a step may use: the session, its own host, and a voice. */
export class StepContext {
  private lastProgress?: string;

  constructor(
    readonly session: Session,
    readonly request: Request,
    readonly tickets: Tickets,
    readonly label: StepLabel,
    private readonly tell: (event: RunEvent) => void,
  ) {}

  get world(): World {
    return this.session.world;
  }

  get record(): ClusterRecord {
    return this.session.store.record;
  }

  get host(): HostRecord {
    const host = this.record.hosts.get(this.label.host);
    if (!host) throw new Error(`${this.label.host} is not in the record.`);
    return host;
  }

  update(fields: Partial<HostRecord>): Promise<void> {
    return this.session.store.change({ put: [{ ...this.host, ...fields }] });
  }

  reach(): Promise<Machine> {
    return this.world.reach(this.session.targets.of(this.label.host));
  }

  /** Looks at the host again, and refuses if it is no longer the machine that the record describes. */
  async recognise(machine: Machine): Promise<HostFacts> {
    const { host } = this;
    const facts = await machine.inspect(this.session.desired.kubeadm, false);
    if (isRecordedMachine(host, { hostKey: machine.hostKey, facts }) && !hasDefected(host, facts, this.record))
      return facts;
    throw new Refusal({
      code: 'another-machine',
      message: `The machine at ${host.address} is no longer the recorded ${host.name}, and was not touched.`,
      next: 'See what is there now with: muster status',
    });
  }

  async node(): Promise<LiveNode | undefined> {
    const [node] = await this.world.kube.nodes.list(this.host.name);
    return ownNode(this.host, node);
  }

  /** Shows what is pending while it waits, and returns what still is at the end. */
  waitOut(timeoutMs: number, pending: () => Promise<string | undefined>): Promise<string | undefined> {
    return waitOut(this.world.clock, timeoutMs, async () => {
      const text = await pending();
      if (text !== undefined) this.progress(text);
      return text;
    });
  }

  /** Reads a result back, and fails the step if it does not come. */
  async confirm(timeoutMs: number, pending: () => Promise<string | undefined>): Promise<void> {
    const missing = await this.waitOut(timeoutMs, pending);
    if (missing === undefined) return;
    const message = `The result of ${this.label.kind} on ${this.label.name} did not show: ${missing}.`;
    throw new OperatorError({
      code: 'unconfirmed',
      message,
      next: 'Look at muster status, and run the same command again.',
    });
  }

  progress(text: string): void {
    if (text !== this.lastProgress) this.tell({ event: 'progress', ...this.label, text });
    this.lastProgress = text;
  }

  readonly log = (text: string): void => this.tell({ event: 'log', ...this.label, text });

  warn(text: string): void {
    this.tell({ event: 'warning', text });
  }
}
