import type { Balancer } from '../../../src/model/api-endpoint.js';
import type { LockHolder } from '../../../src/model/lock-holder.js';
import type { HostChange, Part } from '../../../src/model/rollout.js';
import type { Cluster, Snapshot } from './cluster.js';
import { FATAL, type Settings } from './settings.js';
import type { Sickness, Unit } from './sickness.js';

/** What Kubernetes has left on a host. */
export interface Disk {
  claim: { lineage: string; finished: boolean };
  cluster?: Cluster;
  memberId?: string;
  hasKubelet?: boolean;
  /** A worker has one, and a master does not. */
  balancer?: Balancer;
  settings?: Settings;
  /** A master's. One certificate stands for them all. */
  certificate?: Certificate;
  /** Its static pods' manifests have been set aside. */
  isStopped?: boolean;
  /** `boots` is the host's number of boots when its kubelet last worked. */
  sickness?: { kind: Sickness; boots: number };
  /** What each change that is not yet committed has replaced. */
  saved: Partial<Record<HostChange, Pick<Disk, 'settings' | 'certificate'>>>;
}

export interface Certificate {
  serial: string;
  expires: number;
}

/** A script under systemd. It outlives the run that began it, and each `yield` is a moment at which it can be cut off. */
export interface Job {
  stages: Iterator<void>;
  /** The number of stages after which it fails. */
  failsAfter: number;
  error?: Error;
}

const STARTS_MS = 6000;
/** Long enough for its Node to be called not ready. */
const BOOTS_MS = 50_000;
export const YEAR_MS = 365 * 86_400_000;

/** The product would take such an error for a failure of the outside world. */
export const isBug = (error: unknown) => error instanceof TypeError || error instanceof ReferenceError;

export const addressOf = (n: number) => `192.0.2.${n}`;
export const PASSWORD = 'hunter2';

export class Host {
  readonly name: string;
  readonly address: string;
  hostKey: string;
  machineId: string;
  /** The ID that it had before somebody made a new one, with the disk left as it was. */
  formerId?: string;
  password = PASSWORD;
  isOn = true;
  /** `hidden` is out of the operator's reach only. */
  link: 'up' | 'cut' | 'hidden' = 'up';
  /** Grows with each loss of power, which ends every connection. */
  boots = 0;
  /** Those of them that muster asked for. */
  reboots = 0;
  /** When it comes back from such a reboot. */
  bootsAt?: number;
  /** Its next reboot ends with the shutdown. */
  failsToBoot = false;
  needsReboot = false;
  hasRegistered = false;
  /** Its etcd has not had a quorum since it started. */
  awaitsQuorum = false;
  /** Its kubelet runs, and reports that the Node is not ready. */
  isUnready = false;
  /** A part that keeps exiting, for a reason that is in no Clusterfile. */
  crashing?: Part;
  readonly restartedAt: Partial<Record<Part, number>> = {};
  /** When its timer takes back a configuration that nobody has committed. */
  rollsBackAt?: number;
  disk?: Disk;
  /** Paths of the operator's own files. */
  ownFiles: string[] = [];
  /** Those of them that the last join found. */
  inventory: string[] = [];
  upload?: Snapshot;
  lock?: { holder: LockHolder; at: number };
  wasWiped = false;
  job?: Job;
  /** The number of stages after which the next job fails. */
  nextFailsAfter = Infinity;

  constructor(
    readonly n: number,
    private readonly site: { now: number; defects: string[] },
  ) {
    this.name = `h${n}`;
    this.address = addressOf(n);
    this.hostKey = `ssh-ed25519 ${this.name}`;
    this.machineId = `machine-${n}`;
  }

  get isConnected() {
    return this.isOn && this.link !== 'cut';
  }

  get isReachable() {
    return this.isOn && this.link === 'up';
  }

  get isMaster() {
    return this.disk?.certificate !== undefined;
  }

  get hasExpired() {
    return this.disk?.certificate?.expires < this.site.now;
  }

  get sickness() {
    return this.disk?.sickness?.kind;
  }

  /** Running containers outlive a kubelet or a runtime that ends, but after a reboot nothing starts them. */
  private get hasBootedSick() {
    return this.disk?.sickness?.boots < this.boots && /^(disabled|broken)/.test(this.sickness);
  }

  get reportsUnready() {
    return this.isUnready || this.hasStopped('runtime');
  }

  hasStopped(unit: Unit) {
    return this.sickness === `stopped ${unit}` || (this.sickness === `disabled ${unit}` && this.hasBootedSick);
  }

  keepsExiting(part: Part) {
    if (this.sickness === 'broken kubelet' && part === 'kubelet') return true;
    if (this.sickness === 'corrupt member' && part === 'etcd') return true;
    return this.crashing === part || this.disk?.settings?.[part] === FATAL;
  }

  /** Whether its process is up. Whether it serves may depend on other hosts too. */
  runs(part: Part) {
    if (!this.isOn || !this.disk || this.keepsExiting(part)) return false;
    if (part === 'kubelet') return this.disk.hasKubelet === true && !this.hasStopped('kubelet');
    if (!this.isMaster || this.disk.isStopped || this.hasBootedSick) return false;
    return !(this.site.now < this.restartedAt[part] + STARTS_MS);
  }

  restart(parts: readonly Part[]) {
    for (const part of parts) this.restartedAt[part] = this.site.now;
    if (!parts.includes('kubelet')) return;
    this.hasRegistered = false;
    this.cure('stopped kubelet');
    if (this.sickness === 'disabled kubelet') this.disk.sickness.boots = this.boots;
  }

  sicken(kind: Sickness) {
    const canHaveIt = kind === 'corrupt member' ? this.disk?.memberId : this.disk?.hasKubelet;
    if (this.isOn && canHaveIt && this.disk.claim.finished) this.disk.sickness ??= { kind, boots: this.boots };
  }

  cure(...kinds: Sickness[]) {
    if (kinds.includes(this.sickness)) this.disk.sickness = undefined;
  }

  newCertificate(): Certificate {
    return { serial: `${this.name}-${this.site.now}`, expires: this.site.now + YEAR_MS };
  }

  /** Writes the settings, and restarts the parts that they change. */
  configure(settings: Settings) {
    const changed = Object.keys(settings).filter((part) => settings[part] !== this.disk.settings[part]);
    this.disk.settings = settings;
    this.restart(changed as Part[]);
  }

  rollBack(change: HostChange) {
    const saved = this.disk?.saved[change];
    if (!saved) return;
    if (saved.settings) this.configure(saved.settings);
    if (saved.certificate) this.disk.certificate = saved.certificate;
    this.dropCopy(change);
  }

  dropCopy(change: HostChange) {
    delete this.disk.saved[change];
    if (change === 'configuration') this.rollsBackAt = undefined;
  }

  powerOff() {
    Object.assign(this, { isOn: false, link: 'up', hasRegistered: false, awaitsQuorum: true, boots: this.boots + 1 });
    Object.assign(this, { job: undefined, lock: undefined, rollsBackAt: undefined, bootsAt: undefined });
    this.cure('stopped kubelet', 'stopped runtime');
  }

  reboot() {
    this.powerOff();
    const bootsAt = this.failsToBoot ? undefined : this.site.now + BOOTS_MS;
    Object.assign(this, { bootsAt, reboots: this.reboots + 1, failsToBoot: false, needsReboot: false });
  }

  get bootId() {
    return `${this.name}-boot-${this.boots}`;
  }

  /** An image with its host key baked in gives a new machine that SSH cannot tell from the old one. */
  reinstall({ keepsKey }: { keepsKey: boolean }) {
    this.powerOff();
    Object.assign(this, { isOn: true, machineId: `machine-${this.n}.${this.boots}`, formerId: undefined });
    Object.assign(this, { disk: undefined, upload: undefined, ownFiles: [], inventory: [] });
    if (!keepsKey) this.hostKey = `ssh-ed25519 ${this.name}.${this.boots}`;
  }

  /** As is done to a clone. It takes a reboot. */
  renewMachineId() {
    this.powerOff();
    this.formerId ??= this.machineId;
    Object.assign(this, { isOn: true, machineId: `machine-${this.n}.${this.boots}` });
  }

  start(stages: Iterator<void>): Job {
    if (this.job) return { stages, failsAfter: 0, error: new Error('systemd did not start the job') };
    this.job = { stages, failsAfter: this.nextFailsAfter };
    this.nextFailsAfter = Infinity;
    return this.job;
  }

  advanceJob() {
    const { job } = this;
    if (!job) return;
    try {
      if (job.failsAfter-- === 0) throw new Error('the script failed');
      if (!job.stages.next().done) return;
    } catch (error) {
      if (isBug(error)) this.site.defects.push(`a job has crashed: ${error.stack}`);
      job.error = error;
    }
    this.job = undefined;
  }

  finishJob() {
    while (this.job) this.advanceJob();
  }
}
