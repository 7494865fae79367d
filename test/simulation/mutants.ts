import type { Fault } from './fakes/run.js';
import { type Event, type History, muster } from './history.js';
import { FATAL } from './model/settings.js';

/** A change to one function of the product. */
export type Patch = {
  /** A function of `src/`, or `Class.method`, in whichever file declares it. */
  in: string;
} & (
  | { /** Takes the place of the function's body. */ body: string }
  | { /** Runs before the function's body. */ prelude: string }
);

/** A bug that is planted in the product, to show that the simulation would find it. */
export type Mutant = Patch & {
  bug: string;
  /** Where the product has a second check that would hide the bug, this removes that too. */
  also?: Patch;
  /** The number of the promise that the referee must find broken. */
  breaks: number;
  /** A short history that shows it. It keeps every promise when the bug is not planted. */
  history: History;
};

const [apply, status] = [muster('apply'), muster('status')];
const [deploy, wait] = [{ do: 'deploy' }, { do: 'wait' }] as const;
const fatalScheduler: Event = { do: 'set', part: 'kube-scheduler', value: FATAL };
const ignored = (effect): Fault => ({ what: 'ignored', effect });

/** These events, in a cluster that has just been created. */
const after = (masters: number, workers: number, ...events: Event[]): History => ({
  masters,
  workers,
  events: [apply, ...events],
});

export const mutants: Mutant[] = [
  {
    bug: 'a listed host that does not answer is removed',
    in: 'decideListed',
    prelude: `if (entry.access === 'dead') return remove('dead', 'off');`,
    breaks: 1,
    history: after(1, 2, { do: 'off', host: 3 }, wait, apply),
  },
  {
    bug: 'a Node with another machine ID is taken for a deleted one',
    in: 'StepContext.node',
    body: `return (await this.clients.kube.nodes.list(this.host.name)).find((node) => node.machineId === this.host.machineId);`,
    breaks: 3,
    history: after(1, 2, deploy, { do: 'corrupt machine ID of Node', host: 3 }, muster('node remove h3')),
  },
  {
    bug: 'a host that still runs is marked out of service',
    in: 'forceRemove',
    prelude: `grounds = 'off';`,
    breaks: 1,
    history: after(1, 2, { do: 'hide', host: 3 }, muster('node remove h3 --force')),
  },
  {
    bug: 'our own lost link is taken for a lost cluster',
    in: 'checkOwnConnection',
    body: `return [];`,
    also: { in: 'isLost', body: `return true;` },
    breaks: 1,
    history: after(3, 0, muster('apply', { what: 'lost-link', at: 1, seconds: 3600 })),
  },
  {
    bug: 'the quorum rule allows every removal',
    in: 'checkRemoval',
    body: `return undefined;`,
    breaks: 2,
    history: after(3, 0, { do: 'off', host: 3 }, muster('node remove h2')),
  },
  {
    bug: 'a restart is neither checked for an outage, nor said to be one',
    in: 'hasQuorumWithout',
    body: `return true;`,
    breaks: 2,
    history: after(2, 0, muster('certs renew')),
  },
  {
    bug: "a member's removal is not read back",
    in: 'removeMemberSafely',
    body: `await context.clients.etcd.removeMember(id);`,
    breaks: 3,
    history: after(3, 0, muster('node remove h3', ignored('remove member'))),
  },
  {
    bug: 'a drain does nothing',
    in: 'drain',
    body: ``,
    breaks: 3,
    history: after(1, 2, deploy, muster('node remove h3')),
  },
  {
    bug: 'a join is not confirmed Ready',
    in: 'confirmJoin',
    body: `await context.update({ phase: 'joined' });`,
    breaks: 3,
    history: after(1, 0, { do: 'make unready', host: 2 }, { do: 'list as node', host: 2 }, apply),
  },
  {
    bug: 'a cordon is not read back',
    in: 'setCordon',
    body: `await context.clients.kube.nodes.setCordon(context.host.name, cordoned);`,
    breaks: 3,
    history: after(1, 2, muster('node remove h3', ignored('cordon'))),
  },
  {
    bug: 'a result that does not show is assumed',
    in: 'StepContext.awaitResult',
    body: `await this.poll(timeoutMs, pending);`,
    breaks: 3,
    history: after(1, 2, { do: 'off', host: 3 }, muster('node remove h3 --force', ignored('raise fence'))),
  },
  {
    bug: 'a drain waits for a budget for ever',
    in: 'evictAll',
    prelude: `draining = { ...draining, deadline: Infinity };`,
    breaks: 4,
    history: after(1, 2, { do: 'tighten budget' }, muster('node remove h3')),
  },
  {
    bug: 'a wait does not show what it is for',
    in: 'StepContext.progress',
    body: ``,
    breaks: 4,
    history: after(1, 2, { do: 'tighten budget' }, muster('node remove h3')),
  },
  {
    bug: 'a host that is forced out is dropped from the record',
    in: 'forceRemove',
    body: `await deleteNode(context); await context.session.store.change({ drop: [context.host.address] });`,
    breaks: 5,
    history: after(1, 2, { do: 'off', host: 3 }, muster('node remove h3 --force')),
  },
  {
    bug: 'any machine at a recorded address passes for the recorded one',
    in: 'isRecordedMachine',
    body: `return true;`,
    breaks: 6,
    history: after(1, 2, { do: 'reimage', host: 3 }, muster('node remove h3')),
  },
  {
    bug: 'a step does not check the machine that it logs in to',
    in: 'StepContext.assertExpectedMachine',
    body: `return machine.inspect(undefined, false);`,
    breaks: 6,
    history: after(1, 2, muster('node remove h3', { what: 'reimage', host: 3, during: 'cordon', at: 1 })),
  },
  {
    bug: 'a host that was reset by hand, and has other work, is wiped',
    in: 'hasNothingToWipe',
    body: `return false;`,
    also: { in: 'chooseWipeScope', prelude: `facts = undefined;` },
    breaks: 6,
    history: after(1, 2, { do: 'reset by hand', host: 3 }, wait, muster('node remove h3')),
  },
  {
    bug: 'a join that was cut short is not undone before the next',
    in: 'undoJoin',
    body: ``,
    breaks: 7,
    history: after(
      1,
      0,
      { do: 'list as master', host: 2 },
      { do: 'fail next job', host: 2, after: 2 },
      muster('apply', { what: 'crash', during: 'join', at: 14 }),
    ),
  },
  {
    bug: 'a removal that was cut short is not resumed',
    in: 'decideUnwanted',
    prelude: `if (recorded.phase === 'removing') return keep();`,
    breaks: 7,
    history: after(1, 2, { do: 'retry', command: 'node remove h3', fault: { what: 'crash', during: 'drain', at: 1 } }),
  },
  {
    bug: "the cluster's copy of the record has the logins in the clear",
    in: 'encodeClusterCopy',
    prelude: `before = { ...before, hosts: Buffer.from(JSON.stringify([...record.hosts])).toString('base64') };`,
    breaks: 8,
    history: after(1, 0),
  },
  {
    bug: 'a plan shows the password of a host that it wipes',
    in: 'describeLogin',
    body: `return JSON.stringify(recorded.logins);`,
    breaks: 8,
    history: after(1, 2, muster('node remove h3')),
  },
  {
    bug: 'a password goes to any host key',
    in: 'SshTargets.of',
    prelude: `if (this.listed.has(address)) return { address, logins: [this.listed.get(address)] };`,
    breaks: 8,
    history: after(1, 1, { do: 'reinstall', host: 2 }, apply),
  },
  {
    bug: 'a dry run cordons the host',
    in: 'confirmAndRun',
    prelude: `if (!context.mayChange) await context.session.clients.kube.nodes.setCordon(proposal.plan.steps[0].name, true);`,
    breaks: 9,
    history: after(1, 2, muster('node remove h3 --dry-run')),
  },
  {
    bug: 'steps do not wait for those before them',
    in: 'runPlan',
    prelude: `plan = { ...plan, steps: plan.steps.map((step) => ({ ...step, after: [] })) };`,
    breaks: 9,
    history: after(1, 1),
  },
  {
    bug: "a run does not take the cluster's lock",
    in: 'LeaseLock.acquire',
    body: `this.renewedAt = Infinity; this.release = async () => {};`,
    breaks: 9,
    history: after(1, 2, { do: 'race', command: 'node remove h2', against: 'node remove h3' }),
  },
  {
    bug: 'a truncated file is obeyed',
    in: 'checkMassRemoval',
    body: `return [];`,
    breaks: 10,
    history: after(1, 2, { do: 'truncate file' }, apply),
  },
  {
    bug: "an old file removes a teammate's host",
    in: 'checkTeammateHosts',
    body: `return [];`,
    breaks: 10,
    history: after(1, 1, { do: 'teammate', command: 'apply', lists: 5 }, apply),
  },
  {
    bug: 'an old file brings back a host that a teammate removed',
    in: 'removedButStillListed',
    body: `return [];`,
    breaks: 10,
    history: after(1, 2, { do: 'teammate', command: 'node remove h3' }, apply),
  },
  {
    bug: 'a changed setting is silently ignored',
    in: 'changedComponents',
    body: `return [];`,
    breaks: 10,
    history: after(1, 1, { do: 'set', part: 'kubelet', value: 1 }, apply),
  },
  {
    bug: 'status takes every host for ready',
    in: 'hostStatus',
    body: `return { state: 'ready', notes: [] };`,
    also: { in: 'checkNode', body: `return undefined;` },
    breaks: 11,
    history: after(1, 1, { do: 'make unready', host: 2 }, status),
  },
  {
    bug: 'status blames the kubelet for a runtime that is stopped',
    in: 'checkDrift',
    body: `return undefined;`,
    breaks: 11,
    history: after(1, 1, { do: 'sicken', host: 2, with: 'stopped runtime' }, status),
  },
  {
    bug: 'status overlooks the alarm of a full etcd',
    in: 'alarmedMembers',
    body: `return [];`,
    breaks: 11,
    history: after(3, 0, { do: 'fill etcd' }, status),
  },
  {
    bug: 'a rebuilt host loses its labels',
    in: 'recordRebuild',
    body: `return {};`,
    breaks: 11,
    history: after(1, 1, { do: 'label Node', host: 2 }, muster('node rebuild h2')),
  },
  {
    bug: 'the next member is defragmented before the last is back',
    in: 'defragmentMember',
    body: `await context.clients.etcd.defragment(memberId);`,
    also: { in: 'requireNoOutage', body: `` },
    breaks: 2,
    history: after(3, 0, muster('etcd defrag')),
  },
  {
    bug: 'the health gate passes every host',
    in: 'awaitServing',
    body: `return undefined;`,
    breaks: 12,
    history: after(3, 0, fatalScheduler, apply),
  },
  {
    bug: 'a host that a change has broken is not put back',
    in: 'changeOrRollBack',
    body: `if (await awaitServing(context, await guarded.act())) throw new OperatorError({ code: 'failed', message: '', next: '' });`,
    breaks: 12,
    history: after(3, 0, fatalScheduler, apply),
  },
  {
    bug: 'apply repairs a host that is in maintenance',
    in: 'isLeftAlone',
    body: `return false;`,
    breaks: 1,
    history: after(1, 2, muster('node maintenance h3'), { do: 'sicken', host: 3, with: 'stopped kubelet' }, apply),
  },
  {
    bug: 'watch takes a host that is in maintenance for dead',
    in: 'mayBeDown',
    body: `return false;`,
    breaks: 1,
    history: {
      ...after(1, 2, muster('node maintenance h3'), { do: 'off', host: 3 }, wait, muster('watch')),
      failover: { powerOffCommand: 'true' },
    },
  },
  {
    bug: 'any number of masters go into maintenance',
    in: 'findDependence',
    body: `return undefined;`,
    breaks: 2,
    history: after(3, 0, muster('node maintenance h3'), muster('node maintenance h2')),
  },
  {
    bug: 'a reboot that was killed starts over',
    in: 'chooseReboots',
    body: `return { named: [], hosts: [...record.hosts.keys()] };`,
    breaks: 7,
    history: after(3, 0, { do: 'retry', command: 'node reboot --all', fault: { what: 'crash', at: 150 } }),
  },
];
