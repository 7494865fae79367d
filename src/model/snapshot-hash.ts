import { createHash } from 'node:crypto';

const HASH_BYTES = 32;

/** An etcd snapshot ends in the SHA-256 of the rest of it. */
export class SnapshotHash {
  private readonly hash = createHash('sha256');
  private tail = Buffer.alloc(0);

  add(piece: Uint8Array): void {
    const unhashed = Buffer.concat([this.tail, piece]);
    this.hash.update(unhashed.subarray(0, -HASH_BYTES));
    this.tail = unhashed.subarray(-HASH_BYTES);
  }

  /** The hash, if all that was added is one whole snapshot. */
  verified(): string | undefined {
    return this.hash.digest().equals(this.tail) ? this.tail.toString('hex') : undefined;
  }
}
