import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Plan, Step } from '../../src/model/step.js';
import type { PlanInput } from '../../src/plan/plan-input.js';
import { statusOf } from '../../src/plan/status/status.js';
import { renderPlan } from '../../src/ui/plan.js';
import { renderStatus } from '../../src/ui/status.js';
import { PLAIN } from '../../src/ui/terminal.js';
import { readScenario } from './scenario.js';

// Beside each YAML file is what the operator sees. After a change, write it anew with `vitest -u`, and read it.
const directory = join(import.meta.dirname, 'scenarios');
const names = readdirSync(directory)
  .filter((file) => file.endsWith('.yaml'))
  .map((file) => basename(file, '.yaml'));
const WIDTH = 110;

describe.each(names)('%s', (name) => {
  const { input, plan: planFor, showsStatus } = readScenario(join(directory, `${name}.yaml`));
  const plan: Plan = planFor(input);

  it('prints the reviewed plan', async () => {
    await expect(`${renderPlan(plan, PLAIN, WIDTH)}\n`).toMatchFileSnapshot(join(directory, `${name}.plan.txt`));
  });

  if (showsStatus) {
    it('prints the reviewed status', async () => {
      const text = renderStatus(statusOf(input), PLAIN, WIDTH);
      await expect(`${text}\n`).toMatchFileSnapshot(join(directory, `${name}.status.txt`));
    });
  }

  it('prints each step once, in the order of their numbers', () => {
    const rows = renderPlan(plan, PLAIN, Infinity).matchAll(/^ +(\d+)(?:-(\d+))? [a-z]/gm);
    const printed = [...rows].flatMap(([, from, to = from]) =>
      Array.from({ length: +to - +from + 1 }, (_, n) => +from + n),
    );
    expect(printed).toEqual(plan.steps.map((_, index) => index + 1));
  });

  it('has each step follow only earlier ones', () => {
    expect(plan.steps.filter(({ id, after }) => after.some((earlier) => earlier < 1 || earlier >= id))).toEqual([]);
  });

  it('changes etcd one member at a time, keeps its quorum, and wipes no member', () => {
    expect(dangersIn(plan, input)).toEqual([]);
  });

  it('ignores the order in which Nodes are listed', () => {
    const { observed } = input;
    const api = observed.api && { ...observed.api, nodes: observed.api.nodes.toReversed() };
    expect(planFor({ ...input, observed: { ...observed, api } })).toEqual(plan);
  });
});

/** A step may count only on those that it follows, since the others may not have run. */
function dangersIn({ steps }: Plan, { observed, record }: PlanInput) {
  const before = (step: Step): Step[] =>
    steps.filter(({ id }) => step.after.includes(id)).flatMap((s) => [s, ...before(s)]);
  const changesEtcd = (step: Step) =>
    ['etcd-member-remove', 'etcd-recover', 'etcd-restore'].includes(step.kind) ||
    ((step.kind === 'init' || step.kind === 'join') && step.role === 'master');
  const turnsBefore = (step: Step): Step[] =>
    steps.filter(({ id }) => id === step.turnAfter).flatMap((s) => [s, ...turnsBefore(s)]);
  const hostOf = (id: string) => [...record.hosts.values()].find(({ memberId }) => memberId === id)?.address;

  const membersAfter = (done: Step[]) => {
    let members = (observed.etcd?.members ?? []).map((member) => ({ ...member, host: hostOf(member.id) }));
    for (const step of steps.filter((each) => done.includes(each))) {
      const others = members.filter(({ host }) => host !== step.host);
      const own = { host: step.host, healthy: true } as (typeof members)[number];
      if (step.kind === 'dissolve') members = [];
      else if (step.kind === 'etcd-recover' || step.kind === 'etcd-restore') members = [own];
      else if (step.kind === 'etcd-member-remove') members = members.filter(({ id }) => id !== step.memberId);
      else if (changesEtcd(step)) members = [...others, own];
    }
    return members;
  };

  return steps.flatMap((step) => {
    const earlier = before(step);
    const members = membersAfter([...earlier, step]);
    const voters = members.filter(({ learner }) => !learner);
    const inOrder = [...earlier, ...turnsBefore(step)];
    const rivals = steps.filter((other) => other.id < step.id && changesEtcd(other) && !inOrder.includes(other));
    return [
      changesEtcd(step) && rivals.length > 0 && `${step.id} may run beside ${rivals[0].id}`,
      changesEtcd(step) &&
        voters.filter(({ healthy }) => healthy).length * 2 <= voters.length &&
        `${step.id} loses quorum`,
      step.kind === 'ssh-cleanup' && members.some(({ host }) => host === step.host) && `${step.id} wipes a member`,
    ].filter(Boolean);
  });
}
