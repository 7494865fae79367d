export const SICKNESSES = [
  'stopped kubelet',
  'disabled kubelet',
  'stopped runtime',
  'disabled runtime',
  'broken kubelet',
  'corrupt member',
  'lost API name',
] as const;

/** What can be wrong with a joined host that still answers. A host has one at a time, and a wipe ends it. */
export type Sickness = (typeof SICKNESSES)[number];

export type Unit = 'kubelet' | 'runtime';

/** These make the kubelet or etcd exit at each start, and no repair helps. */
export const needsWipe = (sickness?: Sickness) => sickness === 'broken kubelet' || sickness === 'corrupt member';
