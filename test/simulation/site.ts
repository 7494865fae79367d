import type { ClusterRecord } from '../../src/model/record.js';
import { Cluster } from './cluster.js';
import { Host } from './host.js';

export const HOSTS = 7;

/** All that outlives a run of muster: the machines, the time, and the operator's state folder. */
export class Site {
  readonly hosts = Array.from({ length: HOSTS }, (_, index) => new Host(index + 1));
  readonly clusters: Cluster[] = [];
  now = Date.UTC(2030, 0);
  record: ClusterRecord = { name: 'prod', lineage: 'lineage', serial: 0, hosts: new Map() };
  pins = new Map<string, string>();

  constructor(readonly version: string) {}

  /** The one that the record is about. */
  get cluster() {
    return this.clusters.find(({ ca }) => ca === this.record.identity?.ca);
  }

  at(address: string) {
    return this.hosts.find((host) => host.address === address);
  }

  beginCluster() {
    this.clusters.push(new Cluster(`ca-${this.clusters.length + 1}`));
    return this.clusters.at(-1);
  }

  pass(ms: number) {
    this.now += ms;
    for (const host of this.hosts) if (host.disk?.hasKubelet) host.disk.cluster.heartbeat(host, this.now);
  }

  /** Long enough for every job to end, every Node to show its state, and a failover to fall due. */
  rest() {
    for (const host of this.hosts) host.finishJob();
    this.pass(600_000);
  }
}
