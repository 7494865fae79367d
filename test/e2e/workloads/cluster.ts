import { expect, vi } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { Lab } from '../../../tools/lab/lab.js';
import { Operator, type Roster } from '../../../tools/lab/operator.js';
import { eventually, get } from '../support/checks.js';
import { MASTER } from './manifests.js';

const extraArgs = (args: Record<string, string>) => ({
  extraArgs: Object.entries(args).map(([name, value]) => ({ name, value })),
});

/** Kubernetes' own waits, shortened. A starved leader would restart, so there are no elections. */
const HASTE = {
  ClusterConfiguration: {
    controllerManager: extraArgs({
      'leader-elect': 'false',
      'node-monitor-grace-period': '20s',
      'node-monitor-period': '1s',
      'node-eviction-rate': '10',
      'attach-detach-reconcile-sync-period': '5s',
      'pvclaimbinder-sync-period': '2s',
    }),
    scheduler: extraArgs({ 'leader-elect': 'false' }),
    dns: { disabled: true },
  },
  KubeletConfiguration: { nodeLeaseDurationSeconds: 12 },
};

/** A roster with one master, for a cluster that is quick to notice a dead host. */
export function roster(lab: Lab, workers: number[], more: Partial<Roster> = {}): Roster {
  const documents = parseAllDocuments(lab.clusterfileDocuments)
    .map((document) => document.toJS())
    .map((document) => `---\n${stringify({ ...document, ...HASTE[document.kind] })}`)
    .join('');
  return { masters: [MASTER], workers, documents, ...more };
}

export async function podsOf(lab: Lab, app?: string) {
  const { items } = await get(lab, MASTER, 'pods', ...(app ? ['-l', `app=${app}`] : []));
  return items.map(({ metadata, spec, status }) => {
    const isReady = status.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
    const state = metadata.deletionTimestamp ? 'terminating' : isReady ? 'ready' : 'unready';
    return { name: metadata.name, uid: metadata.uid, app: metadata.labels.app, node: spec.nodeName, state };
  });
}

/** From each app to its pods, such as `ready on h21`. */
export async function whereabouts(lab: Lab) {
  const apps: Record<string, string[]> = {};
  for (const { app, state, node } of await podsOf(lab))
    (apps[app] ??= []).push(node ? `${state} on ${node}` : 'pending');
  for (const pods of Object.values(apps)) pods.sort();
  return apps;
}

/** Unlike `eventually`, this also works in a hook. */
export function expectPods(lab: Lab, apps: Record<string, unknown>) {
  return vi.waitFor(async () => expect(await whereabouts(lab)).toMatchObject(apps), {
    timeout: 120_000,
    interval: 1000,
  });
}

/** From each attached volume to its Node. */
export async function attachments(lab: Lab) {
  const { items } = await get(lab, MASTER, 'volumeattachments');
  const nodes: Record<string, string> = {};
  for (const { spec } of items) {
    const volume = spec.source.persistentVolumeName;
    nodes[volume] = [nodes[volume], spec.nodeName].filter(Boolean).join(' and ');
  }
  return nodes;
}

export async function clearWorkloads(lab: Lab) {
  await lab.kubectl(MASTER, 'delete', 'deployments,statefulsets,poddisruptionbudgets,pods', '--all', '--wait=false');
  await eventually(() => podsOf(lab)).toEqual([]);
}

/** Applies a roster, expects this exit code, and returns the output with its lines unwrapped. */
export async function applyExpecting(code: number, operator: Operator, wanted: Roster, ...args: string[]) {
  operator.write(wanted);
  return (await operator.expectExit(code, 'apply', '--yes', ...args)).replace(/\s+/g, ' ');
}
