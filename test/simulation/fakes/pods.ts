import type { Pods } from '../../../src/kube/pods.js';
import type { Pod as ObservedPod } from '../../../src/model/workload.js';
import { GRACE_MS, type Pod } from '../model/deployment.js';
import type { Command } from '../referee.js';
import type { Api } from './control-plane.js';
import { fake } from './fake.js';

const OWNER = { kind: 'Deployment', namespace: 'shop', name: 'web' };
const LABELS = { app: 'web' };

/** Stands in for `Pods`. */
export function fakePods(command: Command, api: Api) {
  const { site } = command;
  const list = (node?: string) =>
    api.read(({ deployment }) => deployment.pods.filter((pod) => (node ?? pod.node) === pod.node).map(toObserved));
  return fake<Pods>(command, 'Pods', {
    list,
    listCached: list,
    listSystem: () => api.read(() => []),
    budgets: () =>
      api.read(({ deployment: { replicas, disruptionsAllowed: allowed } }) =>
        replicas > 0 ? [{ namespace: 'shop', name: 'web', selector: { matchLabels: LABELS }, allowed }] : [],
      ),
    controller: () =>
      api.read(({ deployment: { replicas, available, pods } }) => ({
        owner: OWNER,
        wanted: replicas,
        available,
        pods: pods.map(toObserved),
      })),
    evict: async ({ uid, node }: ObservedPod) =>
      (await api.write('evict', node, ({ deployment }) => {
        const pod = deployment.pods.find((each) => each.uid === uid);
        if (pod?.isReady && deployment.disruptionsAllowed === 0) return { outcome: 'later', why: 'the budget' };
        if (pod) pod.deletionAt ??= site.now + GRACE_MS;
      })) ?? { outcome: 'accepted' },
    delete: ({ uid, node }: ObservedPod, when: 'now' | 'gracefully') =>
      api.write('delete pod', node, ({ deployment }) => {
        const pod = deployment.pods.find((each) => each.uid === uid);
        if (when === 'now') deployment.pods = deployment.pods.filter((each) => each !== pod);
        else if (pod) pod.deletionAt ??= site.now + GRACE_MS;
      }),
  });
}

function toObserved({ uid, node, isReady, deletionAt }: Pod): ObservedPod {
  return {
    ...{ namespace: 'shop', name: uid, uid, node, owner: OWNER, labels: LABELS },
    ...{ ready: isReady, finished: false, deletionAt, graceSeconds: GRACE_MS / 1000 },
    ...{ finalizers: [], requests: {}, tolerations: [{ operator: 'Exists' }], nodeSelector: {} },
    ...{ emptyDirs: [], claims: [] },
  };
}
