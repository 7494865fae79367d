import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import type { Certificate } from '../model/host-facts.js';
import type { Part } from '../model/rollout.js';
import type { Shell } from '../model/shell.js';
import type { Log, Runner } from './exec/runner.js';
import { script } from './exec/script.js';
import { type KubeadmInput, phaseConfig } from './kubeadm/input.js';
import { lengthenCertificates } from './lengthen-certificates.js';

const SCRIPTS = ['control-plane', 'rollback', 'certificates'];
export const RENEW_MS = 900_000;
const HANDSHAKE_MS = 5000;

export class Certificates {
  constructor(
    private readonly runner: Runner,
    private readonly shell: Shell,
  ) {}

  /** The certificate that a server presents, which may differ from its file until it restarts. It is not verified. */
  async served(name: string, address: string, port: number): Promise<Certificate | undefined> {
    const tunnel = await this.shell.tunnel(address, port).catch(() => undefined);
    if (!tunnel) return undefined;
    const socket = connect({ socket: tunnel, rejectUnauthorized: false }).on('error', () => undefined);
    try {
      await once(socket, 'secureConnect', { signal: AbortSignal.timeout(HANDSHAKE_MS) });
      return describeCertificate(name, socket.getPeerCertificate().raw);
    } catch {
      return undefined;
    } finally {
      socket.destroy();
    }
  }

  /** The host keeps the old ones until the change `certificates` is committed or rolled back. */
  async renewControlPlane(input: KubeadmInput, log: Log): Promise<void> {
    await this.runner.job(
      'Renewing',
      script(SCRIPTS, { config: phaseConfig(input), change: 'certificates' }, 'renew_control_plane'),
      RENEW_MS,
      log,
    );
  }

  /** Makes this master's certificates last until then. Returns the parts that restart in order to read theirs. */
  async lengthen(expires: number): Promise<Part[]> {
    const scripts = ['control-plane', 'certificate-files'];
    const output = await this.runner.run('Reading the certificates', script(scripts, {}, 'print_certificate_files'));
    const files = [...output.matchAll(/^(\S+) (\S+)$/gm)].map(([, path = '', data = '']): [string, string] => [
      path,
      Buffer.from(data, 'base64').toString(),
    ]);
    const changed = lengthenCertificates(Object.fromEntries(files), expires);
    const paths = Object.keys(changed);
    if (paths.length === 0) return [];
    const parts = (['kube-controller-manager', 'kube-scheduler'] as const).filter((part) =>
      paths.includes(`/etc/kubernetes/${part.replace('kube-', '')}.conf`),
    );
    const values = { paths, texts: Object.values(changed), parts: parts.join(' ') };
    await this.runner.run('Writing the certificates', script(scripts, values, 'replace_certificate_files'));
    return parts;
  }

  /** Signs a certificate for a Node's kubelet. It runs on the master that `input` describes. */
  issueForKubelet(input: KubeadmInput, node: string): Promise<string> {
    return this.runner.run(
      'Signing',
      script(SCRIPTS, { config: phaseConfig(input), node }, 'issue_kubelet_credentials'),
    );
  }

  async installForKubelet(credentials: string): Promise<void> {
    const install = script(SCRIPTS, {}, 'install_kubelet_credentials');
    await this.runner.run("Installing the kubelet's credentials", install, { stdin: credentials });
  }
}

/** A file that holds no certificate counts as one that has expired. */
export function describeCertificate(name: string, der: Buffer): Certificate {
  try {
    const { validTo, serialNumber: serial, ca } = new X509Certificate(der);
    return { name, expires: Date.parse(validTo), serial, isCa: ca };
  } catch {
    return { name, expires: 0, serial: '', isCa: false };
  }
}
