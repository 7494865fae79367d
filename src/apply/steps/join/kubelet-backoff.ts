import type { Machine } from '../../../host/machine.js';
import type { ObservedNode } from '../../../model/observed.js';
import type { StepContext } from '../../step-context.js';

/** A kubelet that is not backing off has its CSINode this soon after its Node. */
const CSI_NODE_MS = 2000;

/**
 * A new kubelet needs an API server to create its Node, and the Node to create its CSINode. If either is late, it backs
 * off for up to 20 s. A restart ends that wait.
 */
export class KubeletBackoff {
  private isSettled = false;
  private nodeSeenAt?: number;

  constructor(
    private readonly machine: Machine,
    private readonly context: StepContext,
  ) {}

  /** Restarts the kubelet, at most once, if it waits for something that is there by now. */
  async cutShort(node: ObservedNode | undefined): Promise<void> {
    if (this.isSettled || !(await this.isBackingOff(node))) return;
    this.isSettled = true;
    await this.machine.upgrader.restartKubelet();
  }

  private async isBackingOff(node: ObservedNode | undefined): Promise<boolean> {
    const { clients, host } = this.context;
    // From 1.33 a master's kubelet talks only to its own API server.
    if (!node)
      return host.role === 'master' && (await clients.isApiReady(host.address)) && !(await this.context.node());
    const now = clients.clock.now();
    if (now < (this.nodeSeenAt ??= now) + CSI_NODE_MS || !node.notReadyReason?.includes('CSINode')) return false;
    // The Node's own status may be ten seconds old.
    this.isSettled = await clients.kube.storage.hasCsiNode(node.name);
    return !this.isSettled;
  }
}
