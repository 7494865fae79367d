import type { Coordination, Versioned } from '../../kube/coordination.js';
import { Refusal } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { Cipher } from '../../state/cipher.js';
import { type ClusterCopyData, decodeClusterCopy, encodeClusterCopy } from '../../state/cluster-copy-format.js';
import { compareCopies } from '../../state/lineage.js';
import type { Clock } from '../../util/clock.js';

export type Trust = 'local' | 'cluster';

/** Each write sends the whole record, so the pause between writes grows with the number of hosts. */
const PAUSE_PER_HOST_MS = 5;

/**
 * The cluster's copy of the record. It is written in the background after each change, and never over a diverged one.
 */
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

  /** Returns the cluster's copy if it should replace the local record. */
  async fetch(trust?: Trust): Promise<ClusterRecord | undefined> {
    this.seen = await this.coordination.readState();
    if (!this.seen.value || trust === 'local') return undefined;
    const ours = this.record();
    const theirs = decodeClusterCopy(this.seen.value, this.cipher, ours);
    const comparison = compareCopies(ours, theirs);
    if (comparison === 'same') this.pushedSerial = ours.serial;
    if (comparison === 'diverged' && trust === undefined) throw diverged(ours, theirs);
    return comparison === 'older' || comparison === 'diverged' ? theirs : undefined;
  }

  /** Writes in the background. After a failure the next push tries again, and `flush` reports the error. */
  push(): void {
    this.pushing ??= this.writeUntilCurrent()
      .catch(() => undefined)
      .finally(() => (this.pushing = undefined));
  }

  async flush(): Promise<void> {
    while (this.isBehind) await this.queueWrite();
  }

  private get isBehind(): boolean {
    const { identity, serial } = this.record();
    return this.cipher !== undefined && identity !== undefined && serial !== this.pushedSerial;
  }

  private async writeUntilCurrent(): Promise<void> {
    while (this.isBehind) {
      await this.queueWrite();
      await this.clock.sleep(this.record().hosts.size * PAUSE_PER_HOST_MS);
    }
  }

  private queueWrite(): Promise<void> {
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
