import { etcdVersionOf } from '../model/etcd-release.js';
import type { HostRecord } from '../model/record.js';
import { formatEndpoint } from '../util/address.js';
import { splitPem } from '../util/pem.js';
import { bootKubeletConfig, bootKubeletFlags } from './balancer/boot-kubelet.js';
import { type Log, type Runner, UPLOAD_MS } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import { type FileContents, parseContents } from './file-contents.js';
import { endpointValues, type KubeadmInput, markValues, phaseConfig } from './kubeadm/input.js';
import { serverFilesIn } from './server-files.js';

/** An `old` one can restore, but cannot raise the revision. */
export type RestoreTool = 'found' | 'old' | 'none';

const SCRIPTS = ['control-plane', 'etcd-rebuild'];
export const FIND_TOOL_MS = 480_000;
export const REBUILD_MS = 900_000;
const API_MANIFEST = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const AUTHORITIES = [
  'ca.crt',
  'ca.key',
  'front-proxy-ca.crt',
  'front-proxy-ca.key',
  'etcd/ca.crt',
  'etcd/ca.key',
  'sa.key',
  'sa.pub',
].map((file) => `/etc/kubernetes/pki/${file}`);

/** Backs up, rebuilds and restores a master's own etcd through its files. */
export class LocalEtcd {
  constructor(private readonly runner: Runner) {}

  /** During a rotation a file holds two CAs. With `signersOnly`, the one whose key is not in the backup is left out. */
  async readBackupFiles(signersOnly: boolean): Promise<FileContents> {
    const authorities = Object.entries(await this.readFiles(AUTHORITIES)).map(([path, content]): [string, string] => [
      path,
      signersOnly ? btoa(splitPem(atob(content))[0] ?? '') : content,
    ]);
    return { ...Object.fromEntries(authorities), ...(await this.readServerFiles()) };
  }

  async readServerFiles(): Promise<FileContents> {
    const manifest = await this.runner.run("Reading the API server's manifest", `cat ${API_MANIFEST}`);
    return this.readFiles(serverFilesIn(manifest));
  }

  /** The image that its etcd has, or that kubeadm would give it from `input`. */
  async readImage(input?: KubeadmInput): Promise<string> {
    const call = input ? 'with_config kubeadm config images list | grep /etcd:' : 'image_of etcd | grep .';
    const text = script(['control-plane'], { config: input && phaseConfig(input) }, `${call} || fail 'It names none.'`);
    return (await this.runner.run("Looking up etcd's image", text)).trim();
  }

  /** Keeps the restore tool of this image, or else one from the PATH. With `input`, the host may be blank. */
  findTool(image: string, token: string, log: Log, input?: KubeadmInput): Promise<RestoreTool> {
    const values = {
      token,
      boot_config: input ? bootKubeletConfig(input.documents, input.criSocket) : '',
      boot_flags: input ? bootKubeletFlags(input.documents, input.host.name) : [],
    };
    return this.getTool('find_tool', image, values, log);
  }

  /** Keeps the restore tool in the uploaded archive of etcd's release. */
  unpackTool(archive: string, image: string, log: Log): Promise<RestoreTool> {
    return this.getTool('unpack_tool', image, { archive }, log);
  }

  /** Restores the uploaded backup into a folder of its own, and deletes that again. */
  async tryRestore(token: string, log: Log): Promise<void> {
    await this.runner.job('A trial of the restore', toolScript('try_snapshot', { token }), REBUILD_MS, log);
  }

  async recover(host: HostRecord, token: string, log: Log): Promise<void> {
    await this.runner.job('Rebuilding etcd', script(SCRIPTS, valuesOf(host, token), 'recover'), REBUILD_MS, log);
  }

  async stop(host: HostRecord, token: string, log: Log): Promise<void> {
    await this.runner.job(
      'Stopping etcd',
      script(SCRIPTS, valuesOf(host, token), 'stop_control_plane'),
      REBUILD_MS,
      log,
    );
  }

  async receive(token: string, files: FileContents, snapshot: AsyncIterable<Uint8Array>): Promise<void> {
    const values = { token, etcd_dir: '', ...listed(files) };
    await this.runner.run('Uploading the backup', script([...SCRIPTS, 'backup-files'], values, 'receive_backup'), {
      stdin: snapshot,
      timeoutMs: UPLOAD_MS,
    });
  }

  async restore(input: KubeadmInput, token: string, log: Log): Promise<void> {
    const values = {
      ...valuesOf(input.host, token),
      own_address: '',
      ...endpointValues(input),
      config: phaseConfig(input),
      ...markValues(input),
    };
    await this.runner.job('Restoring etcd', script(SCRIPTS, values, 'restore'), REBUILD_MS, log);
  }

  /** The part of kubeadm init that needs the API, for a master that the backup may not know. */
  async finishRestore(input: KubeadmInput): Promise<void> {
    const phases =
      'with_config kubeadm init phase mark-control-plane && with_config kubeadm init phase kubelet-finalize all';
    await this.runner.run('Marking the master', script([], { config: phaseConfig(input) }, phases), {
      timeoutMs: 300_000,
    });
  }

  private async getTool(call: string, image: string, values: ScriptVariables, log: Log): Promise<RestoreTool> {
    const what = "Looking for etcd's restore tool";
    const minor = etcdVersionOf(image)?.replace(/\d+$/, '') ?? '';
    await this.runner.job(what, toolScript(call, { image, minor, ...values }), FIND_TOOL_MS, log);
    return (await this.runner.run(what, toolScript('describe_tool', {}))).trim() as RestoreTool;
  }

  private async readFiles(paths: readonly string[]): Promise<FileContents> {
    return parseContents(await this.runner.run('Reading the PKI', script(['backup-files'], { paths }, 'read_files')));
  }
}

function toolScript(call: string, values: ScriptVariables): string {
  return script([...SCRIPTS, 'balancer', 'etcd-tool'], { token: '', etcd_dir: '', ...values }, call);
}

function listed(files: FileContents): ScriptVariables {
  return { paths: Object.keys(files), contents: Object.values(files) };
}

function valuesOf({ etcdDataDir, name, peerUrls, nodeAddress }: HostRecord, token: string): ScriptVariables {
  return {
    token,
    etcd_dir: etcdDataDir,
    name,
    peer_url: peerUrls?.[0] ?? `https://${formatEndpoint(nodeAddress, 2380)}`,
  };
}
