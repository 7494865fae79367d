import { setImmediate as untilIdle } from 'node:timers/promises';
import type { ClusterRecord } from '../../../src/model/record.js';
import { Cluster } from './cluster.js';
import { Host } from './host.js';
import type { Settings } from './settings.js';

export const HOSTS = 7;

interface Timer {
  at: number;
  wake: () => void;
}

/** All that outlives a run of muster: the machines, their clusters, and the time. */
export class Site {
  readonly hosts = Array.from({ length: HOSTS }, (_, index) => new Host(index + 1, this));
  readonly clusters: Cluster[] = [];
  now = Date.UTC(2030, 0);
  /** The last that any operator has saved. */
  record: ClusterRecord = { name: 'prod', lineage: 'lineage', serial: 0, hosts: new Map() };
  /** Bugs in the simulation itself. A history that has one proves nothing. */
  readonly defects: string[] = [];
  private timers: Timer[] = [];

  constructor(readonly version: string) {}

  /** The one that the record is about. */
  get cluster() {
    return this.clusters.find(({ ca }) => ca === this.record.identity?.ca);
  }

  at(address: string) {
    return this.hosts.find((host) => host.address === address);
  }

  createCluster(settings: Settings) {
    this.clusters.push(new Cluster(`ca-${this.clusters.length + 1}`, settings));
    return this.clusters.at(-1);
  }

  pass(ms: number) {
    this.now += ms;
    for (const host of this.hosts)
      if (host.bootsAt <= this.now) Object.assign(host, { isOn: true, bootsAt: undefined });
    for (const host of this.hosts) if (host.rollsBackAt <= this.now) host.rollBack('configuration');
    this.cluster?.checkQuota(this.now);
    for (const host of this.hosts) if (host.runs('kubelet')) host.disk.cluster.heartbeat(host, this.now);
    this.cluster?.deployment.reconcile(this.cluster, this.now);
  }

  /** Long enough for every job to end, every Node and pod to show its state, and a failover to fall due. */
  rest() {
    for (const host of this.hosts) host.finishJob();
    for (const ms of [300_000, 150_000, 150_000]) this.pass(ms);
  }

  sleep(ms: number) {
    return new Promise<void>((wake) => this.timers.push({ at: this.now + ms, wake }));
  }

  /** Whenever all of the work is asleep, time jumps to the next timer. Returns false if the work can never end. */
  async runUntilDone(work: Promise<unknown>) {
    let isDone = false;
    const end = () => (isDone = true);
    work.then(end, end);
    for (await untilIdle(); !isDone && this.timers.length > 0; await untilIdle()) {
      const [next, ...later] = this.timers.sort((a, b) => a.at - b.at);
      this.timers = later;
      this.pass(Math.max(next.at - this.now, 0));
      next.wake();
    }
    this.timers = [];
    return isDone;
  }
}
