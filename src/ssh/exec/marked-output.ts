const NOISE_KEPT_BYTES = 4096;

/** Waits for a mark in a stream, wherever the chunks happen to be cut, and keeps the end of what came before it. */
export class MarkFinder {
  private before: Buffer = Buffer.alloc(0);
  found = false;

  constructor(private readonly mark: string) {}

  get noise(): string {
    return this.before.toString();
  }

  /** Returns the part of the chunk that follows the mark. */
  skip(chunk: Buffer): Buffer {
    if (this.found) return chunk;
    const seen = Buffer.concat([this.before, chunk]);
    const at = seen.indexOf(this.mark);
    this.found = at >= 0;
    this.before = (this.found ? seen.subarray(0, at) : seen).subarray(-NOISE_KEPT_BYTES);
    return seen.subarray(this.found ? at + this.mark.length : seen.length);
  }
}

/** Collects what a stream holds between two marks, or from the first to its end. */
export class MarkedOutput {
  readonly start: MarkFinder;
  private readonly chunks: Buffer[] = [];
  bytes = 0;

  constructor(private readonly mark: string) {
    this.start = new MarkFinder(mark);
  }

  add(chunk: Buffer): void {
    const output = this.start.skip(chunk);
    if (output.length > 0) this.chunks.push(output);
    this.bytes += output.length;
  }

  get isComplete(): boolean {
    return Buffer.concat(this.chunks).includes(this.mark);
  }

  text(): string {
    const output = Buffer.concat(this.chunks);
    const end = output.indexOf(this.mark);
    return output.toString('utf8', 0, end < 0 ? output.length : end);
  }
}
