import { setTimeout as sleep } from 'node:timers/promises';
import { Lab } from '../lab/lab.js';
import { Operator, type Roster } from '../lab/operator.js';
import type { LabOptions } from '../lab/options.js';

export const CONNECT_TIMEOUT_SECONDS = 3;

/** A lab of these hosts and its operator, for as long as the work takes. */
export async function onLab<Result>(
  hosts: number[],
  work: (lab: Lab, operator: Operator) => Promise<Result>,
  options?: LabOptions,
) {
  const lab = await Lab.start({ ...options, name: 'bench' });
  const operator = new Operator(lab);
  try {
    await lab.on(...hosts);
    return await work(lab, operator);
  } finally {
    await lab.down();
    operator.leave();
  }
}

/** With the key that the floor's ssh uses. */
export function writeRoster(
  operator: Operator,
  masters: number[],
  workers: number[],
  rest?: Pick<Roster, 'spec' | 'settings'>,
): void {
  const withKey = (n: number) => ({ n, ssh: { pk: operator.lab.keyPath } });
  operator.write({ masters: masters.map(withKey), workers: workers.map(withKey), ...rest });
}

/** Waits until pods have stopped starting, which would take the cores from whatever is timed next. */
export async function settle(lab: Lab): Promise<void> {
  await lab.kubectl(11, 'rollout', 'status', 'daemonset/kube-proxy', '--namespace=kube-system', '--timeout=180s');
  await sleep(5000);
}

/** A time counts only if kubectl finds exactly these Nodes afterwards. */
export async function requireNodes(lab: Lab, hosts: number[]): Promise<void> {
  const found = (await lab.kubectl(11, 'get', 'nodes', '--output=name')).split('\n').sort().join(' ');
  const wanted = hosts
    .map((n) => `node/h${n}`)
    .sort()
    .join(' ');
  if (found !== wanted) throw new Error(`Expected ${wanted}, but the cluster has ${found}.`);
}
