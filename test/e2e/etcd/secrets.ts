import { expect } from 'vitest';
import type { Lab } from '../../../tools/lab/lab.js';
import { get } from '../support/checks.js';

// Each goes through that master's own API server.

const serverOf = (lab: Lab, n: number) => `--server=https://${lab.address(n)}:6443`;

export function createSecret(lab: Lab, n: number, name: string) {
  return lab.kubectl(n, serverOf(lab, n), 'create', 'secret', 'generic', name, `--from-literal=is=value-of-${name}`);
}

export async function expectReadable(lab: Lab, n: number, names: string[]) {
  const { items } = await get(lab, n, serverOf(lab, n), 'secrets');
  expect(items.map(({ data }) => atob(data.is))).toEqual(names.toSorted().map((name) => `value-of-${name}`));
}

/** Each master reads these Secrets, and etcd has them, and all others, in this form. */
export async function expectStored(lab: Lab, masters: number[], form: 'encrypted' | 'plain', names: string[]) {
  for (const n of masters) await expectReadable(lab, n, names);
  const { kvs } = JSON.parse(await lab.etcdctl(masters[0], 'get', '--prefix', '/registry/secrets/', '-w', 'json'));
  const values: string[] = kvs.map(({ value }) => atob(value));
  const encrypted = values.filter((value) => value.startsWith('k8s:enc:secretbox:v1:muster-'));
  expect(encrypted).toHaveLength(form === 'encrypted' ? values.length : 0);
  expect(values.filter((value) => value.includes('value-of-'))).toHaveLength(form === 'plain' ? names.length : 0);
}
