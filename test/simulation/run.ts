import { SshError, type SshFailure } from '../../src/model/shell.js';
import type { Site } from './site.js';

/** What goes wrong at the `at`th call of a run. A crash comes before that call, and a lost reply after its effect. */
export type Mishap = { at: number } & ({ what: 'crash' | 'lost-reply' } | { what: 'off' | 'reimage'; host: number });

const CALL_MS = 50;
/** A job that a crash has left behind goes on by one stage in this many calls. */
const CALLS_PER_STAGE = 12;

export const sshError = (failure: SshFailure, offeredKey?: string) =>
  new SshError(failure, { message: `SSH: ${failure}.`, next: 'Check the host.' }, offeredKey);

/** One process of muster. Every call that leaves it passes through here, and can be the one that goes wrong. */
export class Run {
  /** Resolves if the process is killed. */
  readonly killed: Promise<'killed'>;
  /** A host has changed under this run, which no check that came before could know. */
  wasUpset = false;
  private calls = 0;
  isDead = false;
  private kill: () => void;

  constructor(
    private readonly site: Site,
    private readonly mishap?: Mishap,
  ) {
    this.killed = new Promise((resolve) => (this.kill = () => resolve('killed')));
  }

  /** Ends the process, so that nothing that it had begun acts later. */
  end() {
    this.isDead = true;
    this.kill();
  }

  async call<Reply>(effect: () => Reply, { isLocal = false } = {}): Promise<Reply> {
    await undefined;
    const mishap = ++this.calls === this.mishap?.at ? this.mishap : undefined;
    if (mishap?.what === 'crash') this.end();
    if (this.isDead) return new Promise(() => {});

    if (mishap && 'host' in mishap) {
      const host = this.site.hosts[mishap.host - 1];
      if (mishap.what === 'off') host.powerOff();
      else host.reinstall({ keepsKey: true });
      this.wasUpset = true;
    }
    this.site.now += CALL_MS;
    if (this.calls % CALLS_PER_STAGE === 0) {
      for (const host of this.site.hosts) host.advanceJob();
      this.site.pass(0);
    }
    const reply = effect();
    if (mishap?.what === 'lost-reply' && !isLocal) throw sshError('disconnected');
    return reply;
  }
}
