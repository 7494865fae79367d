import { SshError, type SshFailure } from '../../../src/model/shell.js';
import type { Step } from '../../../src/model/step.js';
import { isBug } from '../model/host.js';
import type { Site } from '../model/site.js';

/** What can be acknowledged, and then not happen. */
export const IGNORABLE = [
  'cordon',
  'evict',
  'delete Node',
  'remove member',
  'raise fence',
  'lift fence',
  'store settings',
  'renew certificates',
  'repair',
  'label',
  'clear alarm',
] as const;

/** At the `at`th call of a run, or of those that follow the start of its first step of the kind `during`. */
interface Moment {
  at: number;
  during?: Step['kind'];
}

/** A crash comes before the call, and a lost reply after its effect. A lost link is our own, to every host. */
export type Fault =
  | (Moment & { what: 'crash' | 'lost-reply' })
  | (Moment & { what: 'lost-link'; seconds: number })
  | (Moment & { what: 'off' | 'reimage'; host: number })
  | { what: 'ignored'; effect: (typeof IGNORABLE)[number] };

const CALL_MS = 50;
/** A job that a crash has left behind goes on by one stage in this many calls. */
const CALLS_PER_STAGE = 12;
/** A sleep may last longer than was asked, and long ones keep the polling cheap. */
const MIN_SLEEP_MS = 4000;
/** A run that is still going after this long is killed. */
export const MAX_RUN_MS = 3_600_000;

export const sshError = (failure: SshFailure, offeredKey?: string) =>
  new SshError(failure, { message: `SSH: ${failure}.`, next: 'Check the host.' }, offeredKey);

const never = () => new Promise<never>(() => {});

/** One process of muster. Every call that leaves it passes through here, and can be the one that goes wrong. */
export class Run {
  /** Resolves if the process is killed. */
  readonly killed: Promise<'killed'>;
  readonly began: number;
  /** When a host changed under this run, which no check that came before could know. */
  hostLostAt?: number;
  isDead = false;
  private calls = 0;
  private callsToFault = Infinity;
  private linkReturnsAt = 0;
  private kill: () => void;

  constructor(
    private readonly site: Site,
    readonly fault?: Fault,
  ) {
    this.began = site.now;
    this.killed = new Promise((resolve) => (this.kill = () => resolve('killed')));
    this.onStep(undefined);
  }

  get hasLink() {
    return this.site.now >= this.linkReturnsAt;
  }

  onStep(kind: Step['kind'] | undefined) {
    const { fault } = this;
    if (fault && 'at' in fault && fault.during === kind && this.callsToFault === Infinity) this.callsToFault = fault.at;
  }

  ignores(effect: string) {
    return this.fault?.what === 'ignored' && this.fault.effect === effect;
  }

  /** Records a bug in the simulation itself, which the product would take for a failure of the outside world. */
  reportDefect(text: string) {
    this.site.defects.push(text);
    return text;
  }

  /** Ends the process, so that nothing that it had begun acts later. */
  end() {
    this.isDead = true;
    this.kill();
  }

  async sleep(ms: number) {
    await this.site.sleep(Math.max(ms, MIN_SLEEP_MS));
    await this.background(() => {});
  }

  /** For calls that a timer repeats, such as a lock's. They are not counted, so that they shift no fault. */
  async background<Reply>(effect: () => Reply): Promise<Reply> {
    await undefined;
    if (this.site.now - this.began > MAX_RUN_MS) this.end();
    return this.isDead ? never() : this.perform(effect);
  }

  async call<Reply>(effect: () => Reply, { isLocal = false } = {}): Promise<Reply> {
    await this.background(() => {});
    const fault = --this.callsToFault === 0 ? this.fault : undefined;
    if (fault?.what === 'crash') this.end();
    if (this.isDead) return never();

    if (fault?.what === 'lost-link') this.linkReturnsAt = this.site.now + fault.seconds * 1000;
    if (fault && 'host' in fault) {
      const host = this.site.hosts[fault.host - 1];
      if (fault.what === 'off') host.powerOff();
      else host.reinstall({ keepsKey: true });
      this.hostLostAt = this.site.now;
    }
    this.site.now += CALL_MS;
    if (++this.calls % CALLS_PER_STAGE === 0) {
      for (const host of this.site.hosts) host.advanceJob();
      this.site.pass(0);
    }
    const reply = this.perform(effect);
    if (fault?.what === 'lost-reply' && !isLocal) throw sshError('disconnected');
    return reply;
  }

  private perform<Reply>(effect: () => Reply) {
    try {
      return effect();
    } catch (error) {
      if (isBug(error)) this.reportDefect(`a fake has crashed: ${error.stack}`);
      throw error;
    }
  }
}
