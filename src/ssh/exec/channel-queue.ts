import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Channel, Connection } from '../connection.js';

const LONGEST_PAUSE_MS = 100;

/** Starts commands. When the host is out of sessions they wait in order, so that a run of tunnels starves none. */
export class ChannelQueue {
  private readonly inTurn = pLimit(1);

  constructor(private readonly connection: Connection) {}

  async exec(command: string, failed: AbortSignal): Promise<Channel> {
    const nobodyWaits = this.inTurn.activeCount + this.inTurn.pendingCount === 0;
    const opened = nobodyWaits ? await this.connection.exec(command, failed) : 'busy';
    return opened === 'busy' ? this.inTurn(() => this.keepAsking(command, failed)) : opened;
  }

  private async keepAsking(command: string, failed: AbortSignal): Promise<Channel> {
    for (let pause = 5; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      await sleep(pause, undefined, { signal: failed });
      const opened = await this.connection.exec(command, failed);
      if (opened !== 'busy') return opened;
    }
  }
}
