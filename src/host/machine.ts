import type { KubeadmDocuments } from '../model/desired.js';
import { parseHolder, type Holder } from '../model/holder.js';
import type { Balancer, HostFacts } from '../model/live.js';
import type { Login } from '../model/login.js';
import { OperatorError } from '../model/problem.js';
import type { HostRecord } from '../model/record.js';
import type { Shell } from '../model/shell.js';
import { etcdDataDir, kubeletDir } from '../model/kubeadm.js';
import { balancerValues } from './balancer.js';
import { parseFacts } from './facts.js';
import { certificatesConfig, joinValues, type JoinOrder } from './join-order.js';
import { redact } from './redact.js';
import { script } from './script.js';

export type Log = (output: string) => void;

const COMMAND_MS = 60_000;
/** Longer than the timeouts that kubeadm has for its own phases, so that it is kubeadm that says what went wrong. */
const JOIN_SECONDS = 900;
const WIPE_SECONDS = 300;
const RECOVER_SECONDS = 600;

/** One host and its kubeadm. */
export class Machine {
  constructor(private readonly shell: Shell) {}

  get hostKey(): string {
    return this.shell.hostKey;
  }

  get login(): Login {
    return this.shell.login;
  }

  async inspect(documents: KubeadmDocuments | undefined, withFitness: boolean): Promise<HostFacts> {
    const asked = Date.now();
    const values = { etcd_dir: etcdDataDir(documents), with_fitness: withFitness };
    const output = await this.run('Inspection', script(['facts'], values), 20_000);
    return parseFacts(output, { localAddress: this.shell.localAddress, asked, answered: Date.now() });
  }

  /** Which of these node addresses answer, as seen from this host. */
  async probe(addresses: readonly string[], timeoutMs: number): Promise<string[]> {
    const values = { addresses: addresses.join(' '), seconds: timeoutMs / 1000 };
    return (await this.run('A probe', script(['probe'], values), timeoutMs + 20_000)).split('\n').filter(Boolean);
  }

  /** Takes, renews or releases the lock on this host. Returns the holder, if that is another. */
  async lock(holder: Holder, action: 'take' | 'release'): Promise<Holder | undefined> {
    const values = { holder: JSON.stringify(holder), folder: holder.folder, action };
    return parseHolder(await this.run('Locking', script(['lock'], values), 20_000));
  }

  /** Waits for a job that an earlier run left behind. */
  async awaitJob(): Promise<void> {
    const wait = `within ${JOIN_SECONDS} job_has_ended || fail 'It is still running.'`;
    await this.run('An earlier command', script([], {}, wait), JOIN_SECONDS * 1000 + COMMAND_MS);
  }

  async stopJob(): Promise<void> {
    await this.run('Stopping an earlier command', script([], {}, 'job_has_ended || systemctl stop "$JOB_UNIT"'));
  }

  async join(order: JoinOrder, log: Log): Promise<void> {
    const what = `kubeadm ${order.ticket ? 'join' : 'init'}`;
    await this.runJob(what, script(['balancer', 'join'], joinValues(order)), JOIN_SECONDS, log);
  }

  async uploadCertificates(order: JoinOrder, key: string): Promise<void> {
    const values = { config: certificatesConfig(order, key) };
    await this.run('Uploading the certificates', script(['upload-certificates'], values));
  }

  async updateBalancer(balancer: Balancer, apiPort: number): Promise<void> {
    const update = script(['balancer'], balancerValues(balancer, apiPort), 'update_balancer');
    await this.run('Updating the API balancer', update, 2 * COMMAND_MS);
  }

  async wipe(host: HostRecord, documents: KubeadmDocuments | undefined, log: Log): Promise<void> {
    const values = {
      machine_id: host.machineId,
      ca: host.ca ?? '',
      kubelet_dir: kubeletDir(documents),
      etcd_dir: host.etcdDataDir ?? '',
    };
    await this.runJob('Cleanup', script(['wipe-files', 'wipe-network', 'wipe'], values), WIPE_SECONDS, log);
  }

  async recoverEtcd(host: HostRecord, token: string, log: Log): Promise<void> {
    const values = { token, etcd_dir: host.etcdDataDir, name: host.name, peer_url: host.peerUrls?.[0] };
    await this.runJob('Rebuilding etcd', script(['recover-etcd'], values), RECOVER_SECONDS, log);
  }

  private async runJob(what: string, body: string, seconds: number, log: Log): Promise<void> {
    await this.run(what, script(['job'], { script: body, seconds }), seconds * 1000 + COMMAND_MS, log);
  }

  private async run(what: string, text: string, timeoutMs = COMMAND_MS, log?: Log): Promise<string> {
    const { code, stdout, stderr } = await this.shell.run(text, { timeoutMs });
    const output = redact(stdout + stderr).trim();
    if (output !== '') log?.(output);
    if (code === 0) return stdout;
    throw new OperatorError({
      code: 'command-failed',
      message: `${what} failed on ${this.shell.address}:\n${lastWords(output) || `exit code ${code}`}`,
      next: 'Mend the cause on the host, and run the same command again.',
    });
  }
}

/** The end of the output, without kubeadm's commentary on what went well. */
function lastWords(output: string): string {
  const commentary = /^(\[[a-z-]+\] (?!Some fatal)|[IW]\d{4} |To see the stack trace|\s*\[WARNING|$)/;
  const lines = output.split('\n').filter((line) => !commentary.test(line));
  const farewell = lines.findIndex((line) => line.startsWith('The reset process does not'));
  const told = farewell < 0 ? lines : lines.slice(-1);
  return told.slice(-8).join('\n');
}
