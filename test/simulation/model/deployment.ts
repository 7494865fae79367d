import { Cluster } from './cluster.js';

export interface Pod {
  uid: string;
  node?: string;
  scheduledAt?: number;
  isReady: boolean;
  deletionAt?: number;
  /** Its processes were ended over SSH. */
  wasKilled?: boolean;
}

const STARTS_MS = 5000;
export const GRACE_MS = 10_000;

/** The cluster's one workload, under a disruption budget. Its pods tolerate masters, and fit anywhere. */
export class Deployment {
  replicas = 0;
  minAvailable = 0;
  pods: Pod[] = [];
  private serial = 0;

  get available() {
    return this.pods.filter(({ isReady, deletionAt }) => isReady && deletionAt === undefined).length;
  }

  get disruptionsAllowed() {
    return Math.max(this.available - this.minAvailable, 0);
  }

  /** Those that have not been told to stop. */
  podsOn(node: string) {
    return this.pods.filter((pod) => pod.node === node && pod.deletionAt === undefined);
  }

  /** What the controllers, the scheduler and the kubelets do. */
  reconcile(cluster: Cluster, now: number) {
    if (this.replicas === 0 || !cluster.isServed || cluster.hasAlarm) return;
    const runsPods = (name?: string) => cluster.nodes.has(name) && cluster.isInService(cluster.nodes.get(name));
    const hasEnded = ({ node, deletionAt }: Pod) => deletionAt <= now && (node === undefined || runsPods(node));
    this.pods = this.pods.filter((pod) => !hasEnded(pod) && (pod.node === undefined || cluster.nodes.has(pod.node)));
    while (this.pods.filter(({ deletionAt }) => deletionAt === undefined).length < this.replicas)
      this.pods.push({ uid: `web-${++this.serial}`, isReady: false });

    for (const pod of this.pods) {
      if (pod.node === undefined && cluster.schedules) {
        // The highest number first, so that workers get pods before masters do.
        const open = [...cluster.nodes].filter(([name, { cordoned }]) => !cordoned && runsPods(name));
        const names = open.map(([name]) => name).sort((a, b) => b.localeCompare(a));
        [pod.node] = names.sort((a, b) => this.podsOn(a).length - this.podsOn(b).length);
        pod.scheduledAt = now;
      }
      // A pod of a dead host looks ready for as long as its Node does.
      if (runsPods(pod.node)) pod.isReady = now >= pod.scheduledAt + STARTS_MS;
      else pod.isReady &&= cluster.looksReady(cluster.nodes.get(pod.node), now);
    }
  }

  copy(): Deployment {
    return Object.assign(new Deployment(), this, { pods: this.pods.map((pod) => ({ ...pod })) });
  }
}
