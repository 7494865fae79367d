import { COMMAND_MS, type Runner } from './exec/runner.js';
import { script } from './exec/script.js';

/** A host's container runtime, and the processes of the pods that it started. */
export class Runtime {
  constructor(private readonly runner: Runner) {}

  /** Returns the kubelet's runtime socket if nothing listens on it. An unknown socket does not count as dead. */
  async findDeadSocket(): Promise<string | undefined> {
    const output = await this.runner.run('Checking the container runtime', script(['runtime'], {}, 'dead_socket'));
    return output.trim() || undefined;
  }

  /** Ends these pods' processes without the runtime: SIGTERM, and SIGKILL after the grace period. Fails if any stays. */
  async stopPods(uids: readonly string[], graceSeconds: number): Promise<void> {
    const stop = script(['runtime'], { uids, grace_seconds: graceSeconds }, 'stop_pods');
    await this.runner.run("Stopping the pods' processes", stop, { timeoutMs: graceSeconds * 1000 + COMMAND_MS });
  }
}
