import { busyboxImage, Lab } from '../../../tools/lab/lab.js';

/** The master whose kubectl the tests use. */
export const MASTER = 11;

export async function create(lab: Lab, ...items: object[]) {
  await lab.sh(MASTER, 'kubectl create -f -', { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

export interface PodOptions {
  /** The host that it goes to for as long as that takes pods. */
  prefers?: number;
  claim?: string;
  container?: object;
  spec?: object;
}

function template(app: string, { prefers, claim, container, spec }: PodOptions) {
  const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: [`h${prefers}`] }];
  const preferredDuringSchedulingIgnoredDuringExecution = [{ weight: 100, preference: { matchExpressions } }];
  const volumeMounts = claim ? [{ name: 'data', mountPath: '/data' }] : [];
  return {
    metadata: { labels: { app } },
    spec: {
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      affinity: prefers && { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution } },
      containers: [{ name: 'main', image: busyboxImage, volumeMounts, ...container }],
      volumes: claim && [{ name: 'data', persistentVolumeClaim: { claimName: claim } }],
      ...spec,
    },
  };
}

export function barePod(name: string, pod: PodOptions = {}) {
  const { metadata, spec } = template(name, pod);
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, ...metadata }, spec };
}

const controller =
  (kind: string) =>
  (name: string, pod: PodOptions = {}, spec: object = {}) => ({
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template: template(name, pod), ...spec },
  });

export const deployment = controller('Deployment');
export const statefulSet = controller('StatefulSet');

export function budget(name: string, app: string, spec: object) {
  const selector = { matchLabels: { app } };
  return { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec: { selector, ...spec } };
}

export function service(name: string, port: number) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { selector: { app: name }, ports: [{ port }] },
  };
}

/** A volume and its claim, both of this name. */
export function volume(name: string, source: object) {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
  const size = { storage: '1Mi' };
  const claimRef = { namespace: 'default', name };
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: { ...common, capacity: size, claimRef, ...source },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name },
      spec: { ...common, volumeName: name, resources: { requests: size } },
    },
  ];
}

export const csiVolume = (name: string, driver: string) => volume(name, { csi: { driver, volumeHandle: name } });

export function localVolume(name: string, n: number) {
  const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: [`h${n}`] }];
  return volume(name, {
    local: { path: '/srv' },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
  });
}
