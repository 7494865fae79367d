import type { Coordination, Versioned } from '../../kube/coordination.js';
import { Refusal } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Cipher } from '../../state/cipher.js';
import { type ClusterCopyData, decodeClusterCopy, encodeClusterCopy } from '../../state/cluster-copy-format.js';
import { compareCopies } from '../../state/lineage.js';
import type { Clock } from '../../util/clock.js';

export type Trust = 'local' | 'cluster';

/** Each write is the whole record. A pause that grows with it keeps the bytes of a large apply linear in its time. */
const PAUSE_PER_HOST_MS = 5;

/** The copy of the record in the cluster. It is written behind each change, and never over a copy that has diverged. */
export class ClusterCopy {
  private seen: Versioned<ClusterCopyData> = {};
  private pushing?: Promise<void>;
  private writing: Promise<unknown> = Promise.resolve();
  private pushedSerial?: number;

  constructor(
    private readonly coordination: Coordination,
    private readonly clock: Clock,
    private readonly cipher: Cipher | undefined,
    private readonly record: () => ClusterRecord,
  ) {}

  /** Returns the cluster's copy if it is the one to go by. */
  async fetch(trust?: Trust): Promise<ClusterRecord | undefined> {
    this.seen = await this.coordination.readState();
    if (!this.seen.value || trust === 'local') return undefined;
    const ours = this.record();
    const theirs = decodeClusterCopy(this.seen.value, this.cipher, ours);
    const standing = compareCopies(ours, theirs);
    if (standing === 'same') this.pushedSerial = ours.serial;
    if (standing === 'diverged' && trust === undefined) throw diverged(ours, theirs);
    return standing === 'older' || standing === 'diverged' ? theirs : undefined;
  }

  /** Does not wait. A failure is made up for by the next push, or reported by `flush`. */
  push(): void {
    this.pushing ??= this.keepUp()
      .catch(() => undefined)
      .finally(() => (this.pushing = undefined));
  }

  async flush(): Promise<void> {
    while (this.isBehind) await this.writeInTurn();
  }

  private get isBehind(): boolean {
    const { identity, serial } = this.record();
    return this.cipher !== undefined && identity !== undefined && serial !== this.pushedSerial;
  }

  private async keepUp(): Promise<void> {
    while (this.isBehind) {
      await this.writeInTurn();
      await this.clock.sleep(this.record().hosts.size * PAUSE_PER_HOST_MS);
    }
  }

  private writeInTurn(): Promise<void> {
    const written = this.writing.then(() => this.write());
    this.writing = written.catch(() => undefined);
    return written;
  }

  private async write(): Promise<void> {
    if (!this.cipher || !this.isBehind) return;
    const { serial } = this.record();
    const value = encodeClusterCopy(this.record(), this.cipher, this.seen.value);
    const version = await this.coordination.writeState(value, this.seen.version);
    if (version === undefined) {
      const newer = await this.fetch();
      if (newer) throw diverged(this.record(), newer);
    } else {
      [this.seen, this.pushedSerial] = [{ version, value }, serial];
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
