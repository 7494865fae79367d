import type { Shared, Versioned } from '../../kube/shared.js';
import type { Clock } from '../../model/clock.js';
import { Refusal } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import { compareCopies } from '../../state/lineage.js';
import { fromMirror, toMirror, type MirrorData } from '../../state/mirror.js';
import type { Seal } from '../../state/seal.js';

export type Trust = 'local' | 'cluster';

/** Writing may take a fifth of the time at most, which keeps a large apply linear. */
const PAUSE_FACTOR = 4;
const LONGEST_PAUSE_MS = 2000;

/** The copy of the record in the cluster. It is written behind each change, and never over a copy that has diverged. */
export class Mirror {
  private seen: Versioned<MirrorData> = {};
  private pushing?: Promise<void>;
  private pushedSerial?: number;

  constructor(
    private readonly shared: Shared,
    private readonly clock: Clock,
    private readonly seal: Seal | undefined,
    private readonly record: () => ClusterRecord,
  ) {}

  /** Returns the cluster's copy if it is the one to go by. */
  async fetch(trust?: Trust): Promise<ClusterRecord | undefined> {
    this.seen = await this.shared.readState();
    if (!this.seen.value || trust === 'local') return undefined;
    const ours = this.record();
    const theirs = fromMirror(this.seen.value, this.seal, ours);
    const standing = compareCopies(ours, theirs);
    if (standing === 'same') this.pushedSerial = ours.serial;
    if (standing === 'diverged' && trust === undefined) throw diverged(ours, theirs);
    return standing === 'older' || standing === 'diverged' ? theirs : undefined;
  }

  /** Does not wait. A failure is made up for by the next push, or reported by `flush`. */
  push(): void {
    this.pushing ??= this.catchUp(PAUSE_FACTOR)
      .catch(() => undefined)
      .finally(() => (this.pushing = undefined));
  }

  async flush(): Promise<void> {
    await this.pushing;
    await this.catchUp(0);
  }

  private async catchUp(pauseFactor: number): Promise<void> {
    for (let pause = 0; this.seal && this.record().identity && this.record().serial !== this.pushedSerial;) {
      if (pause > 0) await this.clock.sleep(pause);
      const { serial } = this.record();
      const began = this.clock.now();
      const value = toMirror(this.record(), this.seal, this.seen.value);
      pause = Math.min((this.clock.now() - began) * pauseFactor, LONGEST_PAUSE_MS);
      const version = await this.shared.writeState(value, this.seen.version);
      if (version !== undefined) {
        [this.seen, this.pushedSerial] = [{ version, value }, serial];
        continue;
      }
      const newer = await this.fetch();
      if (newer) throw diverged(this.record(), newer);
    }
  }
}

function diverged(ours: ClusterRecord, theirs: ClusterRecord): Refusal {
  const describe = ({ serial, trail, hosts }: ClusterRecord): string =>
    `serial ${serial}, ${hosts.size} hosts, last changed by ${trail?.at(-1)?.who} at ${trail?.at(-1)?.at}`;
  return new Refusal({
    code: 'state-diverged',
    message: `The two copies of the record have diverged, and neither was overwritten.\nHere: ${describe(ours)}.\nIn the cluster: ${describe(theirs)}.`,
    next: 'Compare what each plans, by adding --trust-state local or --trust-state cluster to plan. Then apply with the right one.',
  });
}
