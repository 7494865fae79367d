export const pod = (name: string, fields = {}) => ({
  namespace: 'default',
  name,
  uid: `uid-${name}`,
  node: 'w1',
  owner: { kind: 'ReplicaSet', namespace: 'default', name: 'web' },
  labels: {},
  ready: true,
  finished: false,
  finalizers: [],
  requests: {},
  tolerations: [],
  nodeSelector: {},
  emptyDirs: [],
  claims: [],
  ...fields,
});

export const ownedBy = (kind: string) => ({ owner: { kind, namespace: 'default', name: 'owner' } });

export const node = (name: string, fields = {}) => ({
  name,
  ready: true,
  cordoned: false,
  labels: { 'kubernetes.io/hostname': name },
  taints: [],
  allocatable: { cpu: 1000, memory: 1000, pods: 110 },
  ...fields,
});

/** A volume that the claim of the same name holds. */
export const volume = (name: string, fields = {}) => ({
  name,
  claim: { namespace: 'default', name },
  local: false,
  hostnames: [],
  ...fields,
});

export const workloads = (fields = {}) => ({ pods: [], budgets: [], volumes: [], attachments: [], ...fields });
