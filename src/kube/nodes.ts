import { mergeTaints, ownedMarks, withoutOwned } from '../model/group.js';
import type { NodeLease, ObservedNode } from '../model/observed.js';
import type { Labels, NodeMarks, OwnedMarks, Taint } from '../model/workload.js';
import type { Api } from './api.js';
import { type Condition, type Metadata, toResources } from './objects.js';

interface NodeObject {
  readonly metadata: Metadata;
  readonly spec: { readonly unschedulable?: boolean; readonly taints?: readonly Taint[] };
  readonly status: {
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
    readonly conditions?: readonly Condition[];
    readonly allocatable?: Labels;
    readonly volumesAttached?: readonly unknown[];
    readonly nodeInfo?: { readonly machineID: string; readonly bootID?: string; readonly kubeletVersion: string };
  };
}

interface LeaseObject {
  readonly metadata: Metadata;
  readonly spec: { readonly renewTime?: string };
}

const NODES = '/api/v1/nodes';
export const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
/** Annotations that list what a Node has from its group in the Clusterfile. */
const OWNED_LABELS = 'muster/labels';
const OWNED_TAINTS = 'muster/taints';
const OUT_OF_SERVICE: Taint = { key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoExecute' };

export class Nodes {
  constructor(private readonly api: Api) {}

  /** All Nodes, or the one with this name, each with its kubelet's lease. */
  async list(name?: string): Promise<ObservedNode[]> {
    const [nodes, leases] = await Promise.all([this.read(NODES, name, toNode), this.read(LEASES, name, toLease)]);
    const leaseOf = new Map(leases);
    return nodes.map((node) => ({ ...node, lease: leaseOf.get(node.name) }));
  }

  /** Adds these labels and taints, and leaves the others. Returns false if the caller must try again. */
  async addMarks(name: string, { labels, taints }: NodeMarks): Promise<boolean> {
    const node = await this.api.get<NodeObject>(`${NODES}/${name}`);
    if (!node) return false;
    const others = node.spec.taints?.filter(
      (old) => !taints.some(({ key, effect }) => key === old.key && effect === old.effect),
    );
    const { resourceVersion } = node.metadata;
    const patch = { metadata: { resourceVersion, labels }, spec: { taints: [...(others ?? []), ...taints] } };
    return (await this.api.expect('PATCH', `${NODES}/${name}`, patch, 404, 409)).status < 300;
  }

  /** Sets these labels and taints, and takes off those that an earlier call set. If the Node changes meanwhile, it does nothing. */
  async setMarks(name: string, wanted: NodeMarks): Promise<void> {
    const node = await this.api.get<NodeObject>(`${NODES}/${name}`);
    if (!node) return;
    const [before, after] = [readOwned(node.metadata), ownedMarks(wanted)];
    const metadata = {
      resourceVersion: node.metadata.resourceVersion,
      labels: { ...Object.fromEntries((before?.labels ?? []).map((key) => [key, null])), ...wanted.labels },
      annotations: { [OWNED_LABELS]: after.labels.join() || null, [OWNED_TAINTS]: after.taints.join() || null },
    };
    const others = withoutOwned({ labels: {}, taints: node.spec.taints ?? [] }, before).taints;
    const spec = { taints: mergeTaints(others, wanted.taints) };
    await this.api.expect('PATCH', `${NODES}/${name}`, { metadata, spec }, 404, 409);
  }

  async setCordon(name: string, cordoned: boolean): Promise<void> {
    await this.api.expect('PATCH', `${NODES}/${name}`, { spec: { unschedulable: cordoned || null } }, 404);
  }

  /**
   * Makes Kubernetes detach the Node's volumes even if it is Ready, so it is safe only when the machine is off. Returns
   * false if the Node changed meanwhile, and the caller must try again.
   */
  async markOutOfService(name: string): Promise<boolean> {
    // With no room for pods, one that tolerates every taint cannot be scheduled here again with its volumes.
    await this.api.expect('PATCH', `${NODES}/${name}/status`, { status: { allocatable: { pods: '0' } } }, 404);
    const node = await this.api.get<NodeObject>(`${NODES}/${name}`);
    const taints = node?.spec.taints ?? [];
    if (!node || taints.some(({ key }) => key === OUT_OF_SERVICE.key)) return true;
    // The patch replaces the whole list. The version keeps it from dropping a taint that a controller has just added.
    const { resourceVersion } = node.metadata;
    const patch = { metadata: { resourceVersion }, spec: { taints: [...taints, OUT_OF_SERVICE] } };
    return (await this.api.expect('PATCH', `${NODES}/${name}`, patch, 404, 409)).status !== 409;
  }

  async delete(node: ObservedNode): Promise<void> {
    await this.api.delete(`${NODES}/${node.name}`, { uid: node.uid });
  }

  /** One object is read by its name. A list that follows a write waits up to 100 ms for the server's cache. */
  private async read<Item, Result>(
    path: string,
    name: string | undefined,
    convert: (item: Item, now: number) => Result,
  ): Promise<Result[]> {
    if (name === undefined) return this.api.list(path, convert);
    const { status, body, date } = await this.api.expect('GET', `${path}/${name}`, undefined, 404);
    return status === 404 ? [] : [convert(body as Item, date)];
  }
}

function toNode({ metadata, spec, status }: NodeObject): ObservedNode {
  const condition = status.conditions?.find(({ type }) => type === 'Ready');
  const ready = condition?.status === 'True';
  const notReadyReason = ready ? undefined : (condition?.message ?? 'the kubelet has not reported yet');
  const pressures = (status.conditions ?? []).flatMap(({ type, status: value }) =>
    value === 'True' && /^(\w+Pressure|NetworkUnavailable)$/.test(type) ? type : [],
  );
  return {
    name: metadata.name,
    uid: metadata.uid,
    machineId: status.nodeInfo?.machineID ?? '',
    bootId: status.nodeInfo?.bootID,
    addresses: (status.addresses ?? []).filter(({ type }) => type.endsWith('IP')).map(({ address }) => address),
    master: metadata.labels?.['node-role.kubernetes.io/control-plane'] !== undefined,
    kubeletVersion: /^v[\d.]+/.exec(status.nodeInfo?.kubeletVersion ?? '')?.[0],
    ready,
    notReadyReason,
    // Several reasons come as a list in brackets, so this matches only when the network is the one reason.
    lacksNetwork: notReadyReason?.startsWith('container runtime network not ready') === true,
    ...(notReadyReason?.includes('container runtime is down') && { lacksRuntime: true }),
    ...(pressures.length > 0 && { pressures }),
    cordoned: spec.unschedulable === true,
    labels: metadata.labels ?? {},
    taints: spec.taints ?? [],
    owned: readOwned(metadata),
    allocatable: toResources(status.allocatable),
    attachedVolumes: status.volumesAttached?.length ?? 0,
  };
}

function readOwned({ annotations = {} }: Metadata): OwnedMarks | undefined {
  const [labels = [], taints = []] = [OWNED_LABELS, OWNED_TAINTS].map((key) =>
    annotations[key]?.split(',').filter(Boolean),
  );
  return labels.length + taints.length > 0 ? { labels, taints } : undefined;
}

/** The age uses the server's time of the last write if there is one, because the kubelet's clock may be wrong. */
function toLease({ metadata, spec }: LeaseObject, now: number): [string, NodeLease] {
  const stamp = spec.renewTime ?? '';
  const written = (metadata.managedFields ?? []).map(({ time }) => Date.parse(time ?? '') || 0);
  const renewed = Math.max(0, ...written) || Date.parse(stamp) || 0;
  return [metadata.name, { stamp, ageMs: Math.max(now - renewed, 0) }];
}
