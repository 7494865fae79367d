import { type HostRecord, mayHaveConfiguration } from '../../../model/record.js';
import type { Component } from '../../../model/rollout.js';
import { changedComponents, COMPONENTS, sharedDocuments } from '../../../plan/rollout/config-diff.js';
import { listDue } from '../../../plan/rollout/reconfigure.js';
import type { StepContext } from '../../step-context.js';

// Keeps the record correct during a rollout. At every moment, a host that may differ from the stored documents is
// marked as outdated, so that the next apply of any Clusterfile knows which hosts to write to.

/** Runs before anything is written. A host that has other pending documents no longer counts as updated. */
export async function recordPending(context: StepContext): Promise<void> {
  const { store, desired } = context.session;
  const { documents, pendingDocuments, hosts } = store.record;
  const [current, wanted] = [pendingDocuments ?? documents, sharedDocuments(desired)];
  if (current && changedComponents(current, wanted).length === 0) return;
  const put = [...hosts.values()].filter(({ updated }) => updated).map((host) => ({ ...host, updated: undefined }));
  await store.change({ fields: { pendingDocuments: wanted }, put });
}

/** Returns the components that were not outdated before. */
export async function recordBegun(components: readonly Component[], context: StepContext): Promise<Component[]> {
  const { outdated = [], updated } = context.host;
  await context.update({ outdated: union(outdated, components), updated: without(updated, components) });
  await recordPending(context);
  return components.filter((component) => !outdated.includes(component));
}

export function recordUpdated(components: readonly Component[], context: StepContext): Promise<void> {
  const { outdated, updated } = context.host;
  return context.update(
    context.record.pendingDocuments
      ? { updated: union(updated, components) }
      : { outdated: without(outdated, components) },
  );
}

/** These components match the stored documents again. Once no host is outdated, nothing is pending. */
export async function recordRolledBack(components: readonly Component[], context: StepContext): Promise<void> {
  await context.update({ outdated: without(context.host.outdated, components) });
  if ([...context.record.hosts.values()].some(({ outdated }) => outdated?.length)) return;
  await context.session.store.change({ fields: { pendingDocuments: undefined } });
}

/** kube-proxy's ConfigMap matches the stored documents again, and each pod reads it when it next starts. */
export function recordProxyRolledBack({ record, session }: StepContext): Promise<void> {
  const hosts = [...record.hosts.values()].filter(({ updated }) => updated?.includes('kube-proxy'));
  return session.store.change({
    put: hosts.map((host) => ({ ...host, updated: without(host.updated, ['kube-proxy']) })),
  });
}

/** The ConfigMaps now hold the pending documents. Hosts that have not received them stay outdated. */
export function recordStored({ record, session }: StepContext): Promise<void> {
  const documents = sharedDocuments(session.desired);
  const changed = record.documents ? changedComponents(record.documents, documents) : [];
  const put = [...record.hosts.values()]
    .filter(mayHaveConfiguration)
    .map((host): HostRecord => ({ ...host, outdated: without(listDue(host, changed), []), updated: undefined }));
  return session.store.change({ fields: { documents, pendingDocuments: undefined }, put });
}

function union(some: readonly Component[] = [], more: readonly Component[] = []): Component[] {
  return COMPONENTS.filter((component) => some.includes(component) || more.includes(component));
}

function without(some: readonly Component[] = [], others: readonly Component[] = []): Component[] | undefined {
  const left = some.filter((component) => !others.includes(component));
  return left.length > 0 ? left : undefined;
}
