import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';

export const PULL_MS = 900_000;

export type PullResult = Readonly<
  | { kind: 'present' }
  // The host has an image shim, and no crictl to ask it with.
  | { kind: 'unchecked' }
  | { kind: 'missing'; image: string; error: string }
>;

/** Gets container images onto a host by way of its kubelet's image service. */
export class Puller {
  constructor(private readonly runner: Runner) {}

  /** Those that its control plane or its balancer runs. */
  listStatic(): Promise<string[]> {
    return this.list('list_static_images');
  }

  /** Those that the program `kubeadm` would use with this configuration. */
  listForKubeadm(config: string, kubeadm = 'kubeadm'): Promise<string[]> {
    return this.list('list_kubeadm_images', { config, kubeadm });
  }

  /** Pulls only those that the kubelet would not find. */
  async pull(images: readonly string[]): Promise<PullResult> {
    const output = await this.runner.run('Pulling images', scriptOf('pull_images', { images }), { timeoutMs: PULL_MS });
    const [, image, error = ''] = /^missing (\S+) ?(.*)/.exec(output) ?? [];
    if (image !== undefined) return { kind: 'missing', image, error };
    return { kind: output.startsWith('unchecked') ? 'unchecked' : 'present' };
  }

  /** Has kubeadm pull those of the control plane that the host lacks. Returns its complaint about the first that failed. */
  async pullForKubeadm(config: string): Promise<string | undefined> {
    // The phase's other checks are for the join to make.
    const pull = 'with_config kubeadm init phase preflight --ignore-preflight-errors all 2>&1';
    const output = await this.runner.run('Pulling images', script([], { config }, pull), { timeoutMs: PULL_MS });
    return /\[WARNING ImagePull\]: (.*)/.exec(output)?.[1];
  }

  /** Has the containerd that muster installed pull these, as far as it can. */
  async pullWithCtr(images: readonly string[], log: Log): Promise<void> {
    await this.runner.run('Pulling images', scriptOf('pull_with_ctr', { images }), { timeoutMs: PULL_MS, log });
  }

  private async list(call: string, values: ScriptVariables = {}): Promise<string[]> {
    return (await this.runner.run('Listing the images', scriptOf(call, values))).split('\n').filter(Boolean);
  }
}

function scriptOf(call: string, values: ScriptVariables): string {
  return script(['control-plane', 'runtime', 'pull'], values, call);
}
