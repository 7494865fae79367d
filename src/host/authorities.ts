import { type CaRotation, type HostStage, stageNote } from '../model/ca-rotation.js';
import type { ClusterIdentity } from '../model/record.js';
import { RENEW_MS } from './certificates.js';
import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import { type FileContents, parseContents } from './file-contents.js';
import { type KubeadmInput, phaseConfig } from './kubeadm/input.js';

const SCRIPTS = ['control-plane', 'rollback', 'backup-files', 'signer', 'authorities'];
const DRAFT = '/etc/kubernetes/pki/muster/draft';
const HOUR_MS = 3_600_000;

const MASTER_JOBS = {
  'trust-ca': 'trust_both',
  'sign-with-ca': 'sign_with_new',
  'serve-with-ca': 'serve_with_new',
  'drop-ca': 'drop_old',
} satisfies Partial<Record<HostStage, string>>;

export type MasterStage = keyof typeof MASTER_JOBS;

/** Replaces the CAs on one host. It keeps the old files until the change `authorities` is committed or rolled back. */
export class Authorities {
  constructor(
    private readonly runner: Runner,
    private readonly cluster: Pick<ClusterIdentity, 'externalEtcd' | 'caHistory'>,
  ) {}

  /** Has kubeadm make a new set of CAs and a service account key, beside those in use. Returns its fingerprint. */
  async create(input: KubeadmInput): Promise<string> {
    const expires = input.cluster.certificatesExpire;
    const lifetime = expires && { caCertificateValidityPeriod: `${Math.ceil((expires - Date.now()) / HOUR_MS)}h` };
    const cluster = { ...lifetime, ...input.documents.cluster, certificatesDir: DRAFT };
    const values = { config: phaseConfig({ ...input, documents: { ...input.documents, cluster } }) };
    return (await this.runner.run('Creating the CAs', this.script('create_set', values))).trim();
  }

  /** The new set with its keys, if this master has it. */
  async read({ to }: CaRotation): Promise<FileContents | undefined> {
    const output = await this.runner.run('Reading the new CAs', this.script('print_set', { to }));
    return output === '' ? undefined : parseContents(output);
  }

  async receive({ to }: CaRotation, set: FileContents): Promise<void> {
    await this.runner.run('Copying the new CAs', this.script('receive_set', { to, contents: Object.values(set) }));
  }

  async readTrusted(): Promise<string> {
    return this.runner.run('Reading the CAs', script([], {}, 'cat "$PKI/ca.crt"'));
  }

  changeMaster(stage: MasterStage, { from, to }: CaRotation, input: KubeadmInput, log: Log): Promise<void> {
    return this.job(MASTER_JOBS[stage], { from, to, config: phaseConfig(input) }, log);
  }

  changeWorker(trusted: string, log: Log): Promise<void> {
    return this.job('trust_as_masters', { trusted }, log);
  }

  async note(rotation: CaRotation, stage: HostStage): Promise<void> {
    const values = { note: stageNote(rotation, stage), is_last: stage === 'drop-ca' };
    await this.runner.run('Noting the progress', this.script('note_stage', values));
  }

  private job(call: string, values: ScriptVariables, log: Log): Promise<void> {
    return this.runner.job('Changing the CAs', this.script(call, values), RENEW_MS, log);
  }

  private script(call: string, values: ScriptVariables): string {
    const names = ['ca', 'front-proxy-ca', ...(this.cluster.externalEtcd ? [] : ['etcd/ca'])];
    const shared = {
      change: 'authorities',
      ca_history: this.cluster.caHistory?.join(' '),
      public: [...names.map((name) => `${name}.crt`), 'sa.pub'],
      private: [...names.map((name) => `${name}.key`), 'sa.key'],
    };
    return script(SCRIPTS, { ...shared, ...values }, call);
  }
}
