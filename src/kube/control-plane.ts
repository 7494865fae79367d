import { groupBy } from '../util/group.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

interface MirrorPod {
  readonly spec: { readonly nodeName: string };
  readonly status: {
    readonly containerStatuses?: readonly {
      readonly ready: boolean;
      readonly state?: { readonly running?: { readonly startedAt: string } };
    }[];
  };
}

interface LeaderLease {
  readonly metadata: Metadata;
  readonly spec: { readonly renewTime?: string };
}

const LEADERS = ['kube-controller-manager', 'kube-scheduler'];
/** A leader renews its lease every 2 s. */
const LEADER_SILENT_MS = 5000;
/** A part that keeps crashing is ready for a moment after each start. */
const STEADY_MS = 30_000;
/** The API server, the controller manager and the scheduler. etcd may be external. */
const FEWEST_PARTS = 3;

/** What the API knows of the control plane itself. */
export class ControlPlane {
  constructor(private readonly api: Api) {}

  /** The masters whose kubelets report every part as ready and not just started. None, if a leader has fallen silent. */
  async listSteadyMasters(): Promise<string[]> {
    const pods = await this.api.list('/api/v1/namespaces/kube-system/pods', toReport, {
      labelSelector: 'tier=control-plane',
    });
    const silences = await this.api.list('/apis/coordination.k8s.io/v1/namespaces/kube-system/leases', isSilentLeader);
    if (silences.includes(true)) return [];
    return [...groupBy(pods, ({ node }) => node)]
      .filter(([, parts]) => parts.length >= FEWEST_PARTS && parts.every(({ isSteady }) => isSteady))
      .map(([node]) => node);
  }
}

function toReport({ spec, status }: MirrorPod, now: number): { node: string; isSteady: boolean } {
  const [container] = status.containerStatuses ?? [];
  const runsForMs = now - Date.parse(container?.state?.running?.startedAt ?? '');
  return { node: spec.nodeName, isSteady: container?.ready === true && runsForMs > STEADY_MS };
}

function isSilentLeader({ metadata, spec }: LeaderLease, now: number): boolean {
  return LEADERS.includes(metadata.name) && !(now - Date.parse(spec.renewTime ?? '') < LEADER_SILENT_MS);
}
