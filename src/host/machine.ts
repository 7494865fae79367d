import type { Balancer } from '../model/api-endpoint.js';
import type { KubeadmDocuments } from '../model/desired.js';
import type { HostRepair } from '../model/health.js';
import type { HostFacts, JoinFacts } from '../model/host-facts.js';
import { REPORTED_SYSCTLS } from '../model/host-setup.js';
import type { Variables } from '../model/image.js';
import { etcdDataDir } from '../model/kubeadm.js';
import { type LockHolder, parseHolder } from '../model/lock-holder.js';
import type { Login } from '../model/login.js';
import { PACKAGES } from '../model/packages.js';
import type { ClusterIdentity, HostRecord } from '../model/record.js';
import type { Shell } from '../model/shell.js';
import type { SystemFacts } from '../model/system-facts.js';
import type { UsedFolder, WipeScope } from '../model/wipe.js';
import { Authorities } from './authorities.js';
import { balancerValues } from './balancer/balancer.js';
import { Certificates } from './certificates.js';
import { Encryption } from './encryption.js';
import { EndpointClient } from './endpoint-client.js';
import { COMMAND_MS, type Log, Runner } from './exec/runner.js';
import { exportLines, script } from './exec/script.js';
import { parseFacts } from './facts.js';
import { FileReader } from './file-reader.js';
import { FILE_SCRIPTS, Files } from './files.js';
import { Helm } from './helm.js';
import { Installer } from './installer.js';
import { type JoinPart, joinValues, type KubeadmInput, phaseConfig } from './kubeadm/input.js';
import { LocalEtcd } from './local-etcd.js';
import { Logs } from './logs.js';
import { Mover } from './mover.js';
import { Power } from './power.js';
import { Puller } from './puller.js';
import { Registry } from './registry.js';
import { Relay } from './relay.js';
import { ReleaseInstaller } from './release/installer.js';
import { Runtime } from './runtime.js';
import { Configurer } from './setup/configurer.js';
import { parseSystem, systemScript } from './system.js';
import { Upgrader } from './upgrader.js';
import { UPLOAD_FOLDER, Uploads } from './uploads.js';
import { Vip } from './vip/vip.js';

/** Longer than kubeadm's own timeouts, so that kubeadm fails first and reports the cause. */
export const JOIN_MS = 900_000;
export const WIPE_MS = 300_000;
const INSPECT_MS = 20_000;
const WIPE_SCRIPTS = [
  ...FILE_SCRIPTS,
  'folders',
  'wipe-files',
  'wipe-kubeconfigs',
  'wipe-network',
  'wipe-sealos',
  'wipe-software',
  'wipe',
];
const KNOWN_COMMANDS = [...Object.keys(PACKAGES), 'containerd', 'ctr', 'crio', 'dockerd', 'runc', 'crictl', 'kubectl'];

export interface WipeOptions {
  readonly scope: Required<WipeScope>;
  /** The names of the other recorded hosts that have this machine ID. A machine that is one of them is not wiped. */
  readonly clones: readonly string[];
  readonly endpointName?: string;
  /** Leaves what a cluster image installed, for a join that follows at once. */
  readonly keepsSoftware?: boolean;
}

/** A host that we are logged in to. */
export class Machine {
  readonly installer: Installer;
  readonly uploads: Uploads;
  readonly relay: Relay;
  readonly reader: FileReader;
  readonly releases: ReleaseInstaller;
  readonly configurer: Configurer;
  readonly upgrader: Upgrader;
  readonly certificates: Certificates;
  readonly etcd: LocalEtcd;
  readonly runtime: Runtime;
  readonly puller: Puller;
  readonly registry: Registry;
  readonly vip: Vip;
  readonly mover: Mover;
  readonly endpoint: EndpointClient;
  readonly logs: Logs;
  readonly power: Power;
  readonly files: Files;
  readonly encryption: Encryption;
  private readonly runner: Runner;

  constructor(readonly shell: Shell) {
    this.runner = new Runner(shell);
    this.installer = new Installer(this.runner);
    this.uploads = new Uploads(this.runner, UPLOAD_FOLDER);
    this.relay = new Relay(this.runner);
    this.reader = new FileReader(this.runner);
    this.releases = new ReleaseInstaller(this.runner);
    this.configurer = new Configurer(this.runner);
    this.upgrader = new Upgrader(this.runner, shell);
    this.certificates = new Certificates(this.runner, shell);
    this.etcd = new LocalEtcd(this.runner);
    this.logs = new Logs(this.runner);
    this.power = new Power(this.runner);
    this.runtime = new Runtime(this.runner);
    this.puller = new Puller(this.runner);
    this.registry = new Registry(this.runner);
    this.vip = new Vip(this.runner);
    this.mover = new Mover(this.runner);
    this.endpoint = new EndpointClient(this.runner, shell);
    this.files = new Files(this.runner);
    this.encryption = new Encryption(this.runner);
  }

  get hostKey(): string {
    return this.shell.hostKey;
  }

  helm(version: string): Helm {
    return new Helm(this.runner, this.uploads, version);
  }

  authorities(cluster: ClusterIdentity): Authorities {
    return new Authorities(this.runner, cluster);
  }

  get login(): Login {
    return this.shell.login;
  }

  /** `names` are looked up in its /etc/hosts. */
  async inspect(
    documents: KubeadmDocuments | undefined,
    withJoinFacts: boolean,
    names: readonly string[] = [],
    withHealth = false,
  ): Promise<HostFacts> {
    const asked = Date.now();
    const values = {
      etcd_dir: etcdDataDir(documents),
      with_join_facts: withJoinFacts,
      with_health: withHealth,
      names: names.join(' '),
      commands: KNOWN_COMMANDS,
      sysctls: REPORTED_SYSCTLS,
    };
    const output = await this.runner.run('Inspection', script(['facts', 'registry', 'health'], values), {
      timeoutMs: INSPECT_MS,
    });
    return parseFacts(output, { localAddress: this.shell.localAddress, asked, answered: Date.now() });
  }

  /** What kubeadm's configuration depends on. */
  async inspectKubeadm(): Promise<Pick<JoinFacts, 'kubeadm' | 'criSocket'>> {
    const ask = script([], {}, 'echo "$(kubeadm version -o short 2> /dev/null)"; cri_socket');
    const [kubeadm, criSocket] = (await this.runner.run('Inspection', ask, { timeoutMs: INSPECT_MS })).split('\n');
    return { kubeadm: kubeadm || undefined, criSocket: criSocket || undefined };
  }

  /** What preflight needs. The host tries to connect to each of the `endpoints`, for `timeoutMs` at most. */
  async inspectSystem(
    documents: KubeadmDocuments | undefined,
    endpoints: readonly string[],
    timeoutMs: number,
  ): Promise<SystemFacts> {
    const options = { timeoutMs: timeoutMs + INSPECT_MS };
    return parseSystem(await this.runner.run('Inspection', systemScript(documents, endpoints, timeoutMs), options));
  }

  /** Which of these node addresses answer, as seen from this host. */
  async probe(addresses: readonly string[], timeoutMs: number): Promise<string[]> {
    const values = { addresses: addresses.join(' '), seconds: timeoutMs / 1000 };
    const output = await this.runner.run('A probe', script(['probe'], values), { timeoutMs: timeoutMs + INSPECT_MS });
    return output.split('\n').filter(Boolean);
  }

  /** Takes, renews or releases the lock on this host. If another run holds it, returns that holder. */
  async lock(holder: LockHolder, action: 'take' | 'release'): Promise<LockHolder | undefined> {
    const values = { holder: JSON.stringify(holder), folder: holder.folder, action };
    return parseHolder(await this.runner.run('Locking', script(['lock'], values), { timeoutMs: INSPECT_MS }));
  }

  /** Waits for a job that an earlier run left behind. If there is one, `onWait` is told how long that may take. */
  async awaitJob(onWait: (timeoutMs: number) => void): Promise<void> {
    const running = await this.runner.run('Inspection', script([], {}, 'job_has_ended || echo running'));
    if (running === '') return;
    onWait(JOIN_MS);
    const wait = `within ${JOIN_MS / 1000} job_has_ended || fail 'It is still running.'`;
    await this.runner.run('An earlier command', script([], {}, wait), { timeoutMs: JOIN_MS + COMMAND_MS });
  }

  async stopJob(): Promise<void> {
    await this.runner.run('Stopping an earlier command', script([], {}, 'job_has_ended || systemctl stop "$JOB_UNIT"'));
  }

  /** Lists what is already in the standard folders and in these, and keeps that list on the host for a wipe. */
  async takeInventory(folders: readonly UsedFolder[]): Promise<string[]> {
    const values = { kinds: folders.map(({ kind }) => kind), paths: folders.map(({ path }) => path) };
    const listing = script(['folders', 'inventory'], values, 'take_inventory');
    const output = await this.runner.run('Listing the files that are there', listing);
    // Kubernetes's own subfolders are listed too, and mean nothing to an operator.
    return output.split('\0').filter((path) => !/(^|\/\.?)$/.test(path));
  }

  /** Copies those of these files that the host lacks, and notes them there for a wipe. Contents are in base64. */
  async placeServerFiles(files: Readonly<Record<string, string>>): Promise<void> {
    const values = { paths: Object.keys(files), contents: Object.values(files) };
    const copy = script(['inventory', 'backup-files'], values, "note_copies && place_files ''");
    await this.runner.run("Copying the API server's files", copy);
  }

  async join(input: KubeadmInput, log: Log, part: JoinPart = 'whole'): Promise<void> {
    const what = `kubeadm ${input.credentials ? 'join' : 'init'}`;
    await this.runner.job(
      what,
      script(['undo', 'keep-names', 'balancer', 'join'], joinValues(input, part)),
      JOIN_MS,
      log,
    );
  }

  async uploadCertificates(input: KubeadmInput, key: string): Promise<void> {
    const upload = 'with_config kubeadm init phase upload-certs --upload-certs --skip-certificate-key-print';
    await this.runner.run('Uploading the certificates', script([], { config: phaseConfig(input, key) }, upload));
  }

  async updateBalancer(
    balancer: Balancer,
    cluster: Pick<ClusterIdentity, 'apiPort' | 'endpointName'>,
    nodeAddress: string,
  ): Promise<void> {
    const update = script(
      ['undo', 'keep-names', 'balancer'],
      balancerValues(balancer, cluster, nodeAddress),
      'update_balancer && keep_names_now',
    );
    await this.runner.run('Updating the API balancer', update, { timeoutMs: 3 * COMMAND_MS });
  }

  /**
   * Points a name at this address in /etc/hosts. For the API's name, it also restarts what has cached the old address.
   */
  async setHostsEntry(name: string, address: string, isEndpoint: boolean): Promise<void> {
    const command = isEndpoint ? 'endpoint_name=$name; move_endpoint "$address"' : 'point_name "$name" "$address"';
    await this.runner.run(
      `Setting ${name} in /etc/hosts`,
      script(
        ['undo', 'keep-names'],
        { name, address },
        `${command} && keep_names_now && [ "$(address_of "$name")" = "$address" ]`,
      ),
    );
  }

  /** `config` is needed only to write manifests. */
  async repair({ services, pinsName, manifests }: HostRepair, name: string, config: string, log: Log): Promise<void> {
    const values = {
      services,
      node_name: pinsName ? name : '',
      phases: manifests.map((part) => part.replace('kube-', '')),
      config,
    };
    await this.runner.job('Repairing', script(['signer', 'repair'], values), 2 * COMMAND_MS, log);
  }

  runUserScript(what: string, text: string, env: Variables, timeoutMs: number, log: Log): Promise<void> {
    const body = script(['user-script'], { text, exports: exportLines(env).join('\n') });
    // A job counts in whole seconds.
    return this.runner.job(what, body, Math.ceil(timeoutMs / 1000) * 1000, log, env);
  }

  /** Returns the files that it kept because they may not be the cluster's. */
  async wipe(host: HostRecord, options: WipeOptions, log: Log): Promise<string[]> {
    const kept: string[] = [];
    await this.runner.job('Cleanup', wipeScript(host, options), WIPE_MS, (output) => {
      kept.push(...(output.match(/(?<=^Kept: ).+/gm) ?? []));
      log(output);
    });
    return kept;
  }
}

function wipeScript(host: HostRecord, { scope, clones, endpointName, keepsSoftware }: WipeOptions): string {
  return script(WIPE_SCRIPTS, {
    machine_id: host.machineId,
    ca: host.ca ?? '',
    clones,
    folders: scope.folders,
    shared_kinds: scope.sharedFolders.map(({ kind }) => kind),
    shared_paths: scope.sharedFolders.map(({ path }) => path),
    files: scope.files,
    spared: scope.spared,
    endpoint_name: endpointName,
    keeps_software: keepsSoftware ?? false,
    recorded_uninstall: host.uninstall ?? '',
  });
}
