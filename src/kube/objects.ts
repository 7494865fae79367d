import type { Labels, Resources } from '../model/workload.js';

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly finalizers?: readonly string[];
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly ownerReferences?: readonly { readonly kind: string; readonly name: string; readonly controller?: boolean }[];
  readonly managedFields?: readonly { readonly time?: string }[];
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

const DECIMAL: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export function toResources(quantities: Labels | undefined): Resources {
  const entries = Object.entries(quantities ?? {});
  return Object.fromEntries(
    entries.map(([name, text]) => [name, Math.round(parseQuantity(text) * (name === 'cpu' ? 1000 : 1))]),
  );
}

function parseQuantity(text: string): number {
  const [, amount, prefix = '', binary] = /^(.*?)(?:([a-zA-Z])(i)?)?$/.exec(text) ?? [];
  return Number(amount) * (binary ? 1024 ** ('KMGTPE'.indexOf(prefix) + 1) : 10 ** (DECIMAL[prefix] ?? 0));
}
