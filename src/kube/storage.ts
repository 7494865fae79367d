import type { Attachment, Named, Selector, Volume } from '../model/workload.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

interface VolumeObject {
  readonly metadata: Metadata;
  readonly spec: {
    readonly claimRef?: Named;
    readonly csi?: { readonly driver: string };
    readonly nodeAffinity?: { readonly required?: { readonly nodeSelectorTerms: readonly Selector[] } };
  };
}

interface AttachmentObject {
  readonly metadata: Metadata;
  readonly spec: { readonly nodeName: string; readonly source: { readonly persistentVolumeName?: string } };
  readonly status?: { readonly attached: boolean };
}

const ATTACHMENTS = '/apis/storage.k8s.io/v1/volumeattachments';

export class Storage {
  constructor(private readonly api: Api) {}

  volumes(): Promise<Volume[]> {
    return this.api.list('/api/v1/persistentvolumes', toVolume);
  }

  /** All of them, or those of one Node. The API has no selector for that. */
  async attachments(node?: string): Promise<Attachment[]> {
    const all = await this.api.list(ATTACHMENTS, ({ metadata, spec, status }: AttachmentObject) => ({
      name: metadata.name,
      uid: metadata.uid,
      node: spec.nodeName,
      volume: spec.source.persistentVolumeName,
      isAttached: status?.attached === true,
      finalizers: metadata.finalizers ?? [],
    }));
    return node === undefined ? all : all.filter((attachment) => attachment.node === node);
  }

  /** A kubelet creates it once its volume plugins have started. */
  async hasCsiNode(node: string): Promise<boolean> {
    return (await this.api.get(`/apis/storage.k8s.io/v1/csinodes/${node}`)) !== undefined;
  }

  /** Requests the detach. The attachment stays until its driver has detached the volume and removed its finalizer. */
  async detach(attachment: Attachment): Promise<void> {
    await this.api.delete(`${ATTACHMENTS}/${attachment.name}`, { uid: attachment.uid });
  }
}

function toVolume({ metadata, spec }: VolumeObject): Volume {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  // Drivers of local disks tie a volume to its host by a label of their own, such as topology.topolvm.io/node.
  const hostnames = terms
    .flatMap(({ matchExpressions }) => matchExpressions ?? [])
    .filter(({ key, operator }) => operator === 'In' && /\/(hostname|node|nodename|nodeid)$/.test(key))
    .flatMap(({ values }) => values ?? []);
  return {
    name: metadata.name,
    claim: spec.claimRef && { namespace: spec.claimRef.namespace, name: spec.claimRef.name },
    driver: spec.csi?.driver,
    local: hostnames.length === 1 || 'local' in spec || 'hostPath' in spec,
    hostnames,
  };
}
