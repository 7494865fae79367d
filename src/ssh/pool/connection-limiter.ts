import { onAbort } from '../deadline.js';
import type { RemoteShell } from '../exec/remote-shell.js';

/** Keeps the number of connections down: closes those that have gone unused the longest, and holds back new ones. */
export class ConnectionLimiter {
  /** The commands and tunnels on each open connection. */
  private readonly users = new Map<RemoteShell, number>();
  /** In the order in which they fell idle. */
  private readonly idle = new Set<RemoteShell>();
  private readonly evicted = new WeakSet<RemoteShell>();
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly maxOpen: number,
    private readonly maxBusy: number,
  ) {}

  add(shell: RemoteShell): void {
    this.users.set(shell, 0);
    this.count(shell, 0);
    onAbort(shell.lost, () => {
      this.users.delete(shell);
      this.idle.delete(shell);
      this.admit();
    });
  }

  /** Resolves as soon as fewer than `maxBusy` connections are in use. */
  room(): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      this.admit();
    });
  }

  /** Keeps the connection open until the returned function is called. */
  hold(shell: RemoteShell): () => void {
    this.count(shell, 1);
    return () => this.count(shell, -1);
  }

  wasEvicted(shell: RemoteShell): boolean {
    return this.evicted.has(shell);
  }

  private count(shell: RemoteShell, change: number): void {
    const users = this.users.get(shell);
    if (users === undefined) return;
    this.users.set(shell, users + change);
    this.idle.delete(shell);
    if (users + change > 0) return;
    this.idle.add(shell);
    if (change < 0) this.admit();
    // Whoever has just opened or used this shell gets the chance to run its next command first.
    if (this.users.size > this.maxOpen) setImmediate(() => this.evict());
  }

  private admit(): void {
    if (this.users.size - this.idle.size < this.maxBusy) for (const resolve of this.waiting.splice(0)) resolve();
  }

  private evict(): void {
    for (const shell of this.idle) {
      if (this.users.size <= this.maxOpen) return;
      this.evicted.add(shell);
      shell.close();
    }
  }
}
