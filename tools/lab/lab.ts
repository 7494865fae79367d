import { randomBytes } from 'node:crypto';
import { execa, type Options } from 'execa';
import { type Build, ensureBuild } from './cache.js';
import { createDiskSpace, generateKey, hasDisk, installDisk, removeDisk } from './disk.js';
import { kubeadmDocuments } from './documents.js';
import { address, addSecondNic, createNetwork, inNamespace, setHidden, setLinks } from './network.js';
import { powerOff, powerOn } from './power.js';
import { startReaper } from './reaper.js';
import { type LabRecord, readRecord, register, sweep, thisProcess } from './registry.js';
import { Site } from './site.js';
import { tearDown } from './teardown.js';

export { busyboxImage, haproxyImage } from './recipe/images.js';
export { labProblem } from './requirements.js';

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
    private readonly build: Build,
  ) {
    this.name = site.name;
    this.kubernetes = build.kubernetes;
    this.keyPath = site.key;
    this.kubectlPath = build.kubectl;
    this.clusterfileDocuments = kubeadmDocuments(build.kubernetes);
  }

  /** A new lab that ends with this process at the latest. Its name gets a random suffix. */
  static async start({ kubernetes, name = 'lab' }: { kubernetes?: string; name?: string } = {}): Promise<Lab> {
    const site = new Site(`${name}-${randomBytes(3).toString('hex')}`);
    const build = await ensureBuild(kubernetes);
    const dismissReaper = startReaper();
    const lab = await Lab.create(site, { build, owner: thisProcess() });
    lab.dismissReaper = dismissReaper;
    return lab;
  }

  /** A new lab that lasts until `down`. */
  static async startPersistent(name: string, kubernetes?: string): Promise<Lab> {
    return Lab.create(new Site(name), { build: await ensureBuild(kubernetes) });
  }

  static find(name: string): Lab | undefined {
    const site = new Site(name);
    const record = readRecord(site);
    return record && new Lab(site, record.build);
  }

  private static async create(site: Site, record: LabRecord): Promise<Lab> {
    await sweep();
    await register(site, record);
    try {
      await createDiskSpace(site);
      await createNetwork(site);
      await generateKey(site.key);
    } catch (error) {
      await tearDown(site);
      throw error;
    }
    return new Lab(site, record.build);
  }

  /** Boots hosts, each from the disk it had or from a fresh one. */
  on(...hosts: number[]): Promise<void> {
    return sideBySide(hosts, async (n) => {
      if (!hasDisk(this.site, n)) await installDisk(this.site, n, this.build.rootfs);
      await powerOn(this.site, n);
    });
  }

  /** Cuts the power. */
  off(...hosts: number[]): Promise<void> {
    return sideBySide(hosts, (n) => powerOff(this.site, n));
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
    return addSecondNic(this.site, n);
  }

  address(n: number): string {
    return address(n);
  }

  secondAddress(n: number): string {
    return address(n, 1);
  }

  /** Runs a bash script as root at the host's console, which needs no network. */
  sh<const O extends Options = Record<never, never>>(n: number, script: string, options?: O) {
    return this.exec(n, ['bash', '-c', script], options);
  }

  async kubectl(n: number, ...args: string[]): Promise<string> {
    return (await this.exec(n, ['kubectl', ...args])).stdout;
  }

  async etcdctl(n: number, ...args: string[]): Promise<string> {
    return (await this.exec(n, [...etcdctl, ...args])).stdout;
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
    const exec = ['exec', '--env', 'KUBECONFIG=/etc/kubernetes/admin.conf', this.site.host(n)];
    return execa(settings)`${this.site.runc} ${exec} ${command}`;
  }
}

/** Unlike Promise.all, this leaves nothing running behind a failure. */
async function sideBySide(hosts: number[], action: (n: number) => Promise<void>): Promise<void> {
  const outcomes = await Promise.allSettled([...new Set(hosts)].map(action));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}
