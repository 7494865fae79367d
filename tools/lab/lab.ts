import { randomBytes } from 'node:crypto';
import { execa, type Options } from 'execa';
import { ensureBuilds } from './builds.js';
import { createDiskSpace, generateKey, removeDisk } from './disk.js';
import { kubeadmDocuments } from './documents.js';
import { containerHost, type Host } from './host.js';
import { addressOf, createNetwork, inNamespace, renumber, setHidden, setLinks } from './network.js';
import { kindOf, type LabOptions } from './options.js';
import { startReaper } from './reaper.js';
import { type LabRecord, readRecord, register, sweep, thisProcess } from './registry.js';
import { startRebootListener } from './self-reboot.js';
import { Site } from './site.js';
import { type Snapshot, snapshotScript, toSnapshot } from './snapshot.js';
import { Mirror } from './stock/mirror.js';
import { tearDown } from './teardown.js';
import { virtualHost } from './vm/host.js';

export { podNetworkManifest } from './addons/addons.js';
export { callService } from './addons/call-service.js';
export { busyboxImage, haproxyImage } from './recipe/images.js';
export { labProblem } from './requirements.js';
export { differences } from './snapshot.js';

const etcdctl = [
  '/opt/lab/etcdctl',
  '--cacert=/etc/kubernetes/pki/etcd/ca.crt',
  '--cert=/etc/kubernetes/pki/etcd/healthcheck-client.crt',
  '--key=/etc/kubernetes/pki/etcd/healthcheck-client.key',
];

/** Real Linux hosts on a sealed network. Host n is `hN` at 198.18.0.N, with the logins root/root-N and ops/ops-N. */
export class Lab {
  readonly name: string;
  readonly kubernetes: string;
  /** A private key that root accepts on every host. */
  readonly keyPath: string;
  /** A kubectl for the operator's side, to use with `run`. */
  readonly kubectlPath: string;
  readonly clusterfileDocuments: string;
  private dismissReaper?: () => void;

  private constructor(
    private readonly site: Site,
    private readonly record: LabRecord,
  ) {
    this.name = site.name;
    this.kubernetes = record.build.kubernetes;
    this.keyPath = site.key;
    this.kubectlPath = record.build.kubectl;
    this.clusterfileDocuments = kubeadmDocuments(this.kubernetes, record.options);
  }

  /** A new lab that ends with this process at the latest. Its name gets a random suffix. */
  static async start({ name = 'lab', ...options }: LabOptions & { name?: string } = {}): Promise<Lab> {
    const site = new Site(`${name}-${randomBytes(3).toString('hex')}`, options.family);
    const builds = await ensureBuilds(options);
    const dismissReaper = startReaper();
    const lab = await Lab.create(site, { ...builds, options, owner: thisProcess() });
    lab.dismissReaper = dismissReaper;
    return lab;
  }

  /** A new lab that lasts until `down`. */
  static async startPersistent(name: string, options: LabOptions = {}): Promise<Lab> {
    return Lab.create(new Site(name, options.family), { ...(await ensureBuilds(options)), options });
  }

  static find(name: string): Lab | undefined {
    const record = readRecord(new Site(name));
    return record && new Lab(new Site(name, record.options?.family), record);
  }

  private static async create(site: Site, record: LabRecord): Promise<Lab> {
    const lab = new Lab(site, record);
    await sweep();
    await register(site, record);
    try {
      await createDiskSpace(site);
      await createNetwork(site);
      await generateKey(site.key);
      await startRebootListener(site);
      if (record.stock) await lab.mirror.start();
    } catch (error) {
      await tearDown(site);
      throw error;
    }
    return lab;
  }

  get mirror(): Mirror {
    const { build, stock, vm } = this.record;
    if (!stock)
      throw new Error(`The lab "${this.name}" has no mirror. Start it with stock hosts, or \`mirror: true\`.`);
    return new Mirror(this.site, build, stock, vm);
  }

  /** Boots hosts, each from the disk it had or from a fresh one. */
  on(...hosts: number[]): Promise<void> {
    return sideBySide(hosts, (n) => this.host(n).powerOn());
  }

  /** Shuts hosts down in order, and boots them again. */
  async reboot(...hosts: number[]): Promise<void> {
    await sideBySide(hosts, (n) => this.host(n).shutDown());
    await this.on(...hosts);
  }

  /** Cuts the power. */
  off(...hosts: number[]): Promise<void> {
    return sideBySide(hosts, (n) => this.host(n).powerOff());
  }

  /** Cuts the power and throws the disk away. */
  async scrap(...hosts: number[]): Promise<void> {
    await this.off(...hosts);
    await sideBySide(hosts, (n) => removeDisk(this.site, n));
  }

  /** The same address with a new disk, host key and machine ID. */
  async reinstall(...hosts: number[]): Promise<void> {
    await this.scrap(...hosts);
    await this.on(...hosts);
  }

  /** Pulls the host's cables, until `heal` or its next boot. */
  cut(n: number): Promise<void> {
    return setLinks(this.site, n, 'down');
  }

  heal(n: number): Promise<void> {
    return setLinks(this.site, n, 'up');
  }

  /** Drops packets between the operator and the host. Other hosts still reach it. */
  hideFromOperator(n: number): Promise<void> {
    return setHidden(this.site, n, true);
  }

  showToOperator(n: number): Promise<void> {
    return setHidden(this.site, n, false);
  }

  /** Adds eth1 at `secondAddress(n)`. It stays until the host is scrapped or reinstalled. */
  addNic(n: number): Promise<void> {
    return this.host(n).addNic();
  }

  /** Gives a container host, on or off, the address of host `to`. It keeps that until it is scrapped or reinstalled. */
  renumber(n: number, to: number): Promise<void> {
    return renumber(this.site, n, to);
  }

  address(n: number): string {
    return addressOf(this.site, n);
  }

  secondAddress(n: number): string {
    return this.site.address(n, 1);
  }

  /** Runs a bash script as root. A container needs no network for it. */
  sh<const O extends Options = Record<never, never>>(n: number, script: string, options?: O) {
    return this.exec(n, ['bash', '-c', script], options);
  }

  async kubectl(n: number, ...args: string[]): Promise<string> {
    return (await this.exec(n, ['kubectl', ...args])).stdout;
  }

  async etcdctl(n: number, ...args: string[]): Promise<string> {
    return (await this.exec(n, [...etcdctl, ...args])).stdout;
  }

  /** The host as it is now, to compare with `differences`. */
  async snapshot(n: number): Promise<Snapshot> {
    const { stdout } = await this.sh(n, snapshotScript);
    return toSnapshot(stdout, await this.host(n).ruleset());
  }

  /** Runs a program on the operator's side, the only place from which hosts can be reached. */
  run<const O extends Options = Record<never, never>>(file: string, args: readonly string[] = [], options?: O) {
    return execa((options ?? {}) as O)`${inNamespace(this.site.operator)} -- ${file} ${args}`;
  }

  /** Removes the lab, and kills what `run` started. */
  async down(): Promise<void> {
    await tearDown(this.site);
    this.dismissReaper?.();
    this.dismissReaper = undefined;
  }

  private exec<const O extends Options = Record<never, never>>(n: number, command: string[], options?: O) {
    // An open pipe would keep a script that reads its input waiting for ever.
    const hasInput = options?.input ?? options?.inputFile ?? options?.stdio;
    const settings = { ...(hasInput === undefined && { stdin: 'ignore' }), ...options } as O;
    // kubectl's cache would show in a snapshot.
    const env = ['KUBECONFIG=/etc/kubernetes/admin.conf', 'KUBECACHEDIR=/run/lab-kubectl'];
    return execa(settings)`${this.host(n).asRoot(['env', ...env, ...command])}`;
  }

  private host(n: number): Host {
    const { build, stock, vm, options = {} } = this.record;
    const kind = kindOf(options, n);
    // ensureBuilds has made the build of every kind in the options.
    const { rootfs } = { prepared: build, stock, vm }[kind]!;
    const installation = { rootfs, mirror: stock && this.mirror.url };
    if (kind === 'vm') return virtualHost(this.site, n, installation);
    return containerHost(this.site, n, installation, { forwards: kind === 'prepared' });
  }
}

/** Unlike Promise.all, this leaves nothing running behind a failure. */
async function sideBySide(hosts: number[], action: (n: number) => Promise<void>): Promise<void> {
  const outcomes = await Promise.allSettled([...new Set(hosts)].map(action));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}
