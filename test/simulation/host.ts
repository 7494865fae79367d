import type { Balancer, HostFacts } from '../../src/model/live.js';
import type { Cluster } from './cluster.js';

/** What Kubernetes has left on a host. */
export interface Disk {
  claim: { lineage: string; finished: boolean };
  cluster?: Cluster;
  memberId?: string;
  hasKubelet?: boolean;
  balancer?: Balancer;
}

/** A script under systemd. It outlives the run that began it, and each `yield` is a moment at which it can be cut off. */
export interface Job {
  stages: Iterator<void>;
  /** The number of stages after which it fails. */
  failsAfter: number;
  error?: Error;
}

export const addressOf = (n: number) => `192.0.2.${n}`;

export class Host {
  readonly name: string;
  readonly address: string;
  hostKey: string;
  machineId: string;
  password = 'first';
  isOn = true;
  /** `hidden` is out of the operator's reach only. */
  link: 'up' | 'cut' | 'hidden' = 'up';
  /** Grows with each loss of power, which ends every connection. */
  boots = 0;
  hasRegistered = false;
  /** Its etcd has not had a quorum since it started. */
  awaitsQuorum = false;
  disk?: Disk;
  job?: Job;
  /** Dooms the next job. */
  nextFailsAfter = Infinity;

  constructor(readonly n: number) {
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

  powerOff() {
    Object.assign(this, { isOn: false, link: 'up', hasRegistered: false, job: undefined, boots: this.boots + 1 });
    this.awaitsQuorum = true;
  }

  /** An image with its host key baked in gives a new machine that SSH cannot tell from the old one. */
  reinstall({ keepsKey }: { keepsKey: boolean }) {
    this.powerOff();
    Object.assign(this, { isOn: true, disk: undefined, machineId: `machine-${this.n}.${this.boots}` });
    if (!keepsKey) this.hostKey = `ssh-ed25519 ${this.name}.${this.boots}`;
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
      job.error = error;
    }
    this.job = undefined;
  }

  finishJob() {
    while (this.job) this.advanceJob();
  }

  facts(): HostFacts {
    const { disk } = this;
    return {
      hostname: this.name,
      machineId: this.machineId,
      addresses: [this.address],
      clockAheadMs: 0,
      ca: disk?.cluster?.ca,
      traces: disk?.cluster ? ['/etc/kubernetes/pki/ca.crt'] : [],
      hasEtcdData: disk?.memberId !== undefined,
      claim: disk && { ...disk.claim },
      balancer: disk?.balancer,
    };
  }
}
