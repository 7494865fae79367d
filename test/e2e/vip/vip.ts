import { join } from 'node:path';
import { expect } from 'vitest';
import type { Operator } from '../../../tools/lab/operator.js';
import { eventually } from '../support/checks.js';

/** The hosts among these that have the address, by their own word. */
export async function holders({ lab }: Operator, address: string, hosts: number[]) {
  const answers = await Promise.all(hosts.map((n) => lab.sh(n, `ip -oneline address show to ${address}`)));
  return hosts.filter((_, index) => answers[index].stdout !== '');
}

/** Has muster write a kubeconfig, and returns a kubectl that uses it from the operator's machine. */
export async function kubectlThrough(operator: Operator, address: string) {
  const path = join(operator.folder, `${address}.conf`);
  await operator.succeed('kubeconfig', '-o', path);
  const kubectl = (...args: string[]) =>
    operator.lab.run(operator.lab.kubectlPath, ['--kubeconfig', path, ...args], { reject: false, all: true });
  const { stdout } = await kubectl('config', 'view', '-o', 'jsonpath={.clusters[0].cluster}');
  const { server, 'tls-server-name': otherName } = JSON.parse(stdout as string);
  expect([new URL(server).hostname.replace(/[[\]]/g, ''), otherName]).toEqual([address, undefined]);
  return kubectl;
}

/** Exactly one of the masters has the address, and a write through it succeeds. Returns that master. */
export async function expectVip(operator: Operator, address: string, masters: number[]) {
  const kubectl = await kubectlThrough(operator, address);
  const write = ['annotate', '--overwrite', '--request-timeout=3s', 'namespace', 'default', `seen=${Date.now()}`];
  await eventually(async () => (await kubectl(...write)).all, 30).toBe('namespace/default annotated');
  const held = await holders(operator, address, masters);
  expect(held).toHaveLength(1);
  return held[0];
}
