import { setTimeout as sleep } from 'node:timers/promises';
import { create, statefulSet } from '../../test/e2e/workloads/manifests.js';
import { Lab } from '../lab/lab.js';
import { Operator } from '../lab/operator.js';
import { CONNECT_TIMEOUT_SECONDS, onLab, requireNodes, settle, writeRoster } from './ground.js';
import { inTurn, seconds, type Suite } from './measure.js';
import * as byHand from './by-hand.js';

const MASTERS = [11, 12, 13];
const WORKERS = [21, 22];

type Way = Record<
  'create' | 'removeLive' | 'rejoin' | 'forceWorker' | 'replace' | 'forceMaster',
  () => Promise<unknown>
> & {
  /** Only by hand: joins the worker behind a balancer, and returns its removal with a clean-up. */
  likeMusters?: () => Promise<() => Promise<unknown>>;
};

/** One story, told on two fresh labs in each round: by muster, and by hand. */
export const lifecycle: Suite = {
  rounds: 3,
  needsLab: true,
  async run(board, rounds) {
    for (let round = 0; round < rounds; round++) {
      const [ours, floor] = await inTurn(
        round,
        () => story(withMuster),
        () => story(bare),
      );
      board.add({ work: 'Create 3 masters and 2 workers', goal: 0.7, unit: 's' }, ours.create, floor.create);
      board.add({ work: 'Remove a live worker', goal: 1.5, unit: 's' }, ours.live, floor.live);
      const sameWork = 'Remove a live worker, against a floor that has a balancer and cleans up';
      board.add({ work: sameWork, goal: 1.5, unit: 's' }, ours.live, floor.cleaned);
      for (const role of ['worker', 'master'] as const) {
        const work = `Force-remove a dead ${role}`;
        board.add({ work: `${work}, in connect timeouts`, goal: 1.3, unit: 's' }, ours[role], CONNECT_TIMEOUT_SECONDS);
        board.add(
          { work: `${work}, less one connect timeout`, goal: 6, unit: 's' },
          ours[role] - CONNECT_TIMEOUT_SECONDS,
          floor[role],
        );
      }
      board.add({ work: 'Replace a dead master', goal: 1, unit: 's' }, ours.replace, floor.replace);
    }
  },
};

function story(choose: (lab: Lab, operator: Operator) => Way) {
  return onLab([...MASTERS, ...WORKERS], async (lab, operator) => {
    const way = choose(lab, operator);
    const timed = async (work: () => Promise<unknown>, leaves: number[]) => {
      const taken = await seconds(work);
      await requireNodes(lab, leaves);
      return taken;
    };

    const created = await timed(way.create, [...MASTERS, ...WORKERS]);
    await moveDnsOff(lab, 22);
    await settle(lab);
    const live = await timed(way.removeLive, [...MASTERS, 21]);
    const cleaned = way.likeMusters && (await timed(await way.likeMusters(), [...MASTERS, 21]));

    await create(lab, statefulSet('db', { prefers: 21 }));
    await lab.kubectl(11, 'rollout', 'status', 'statefulset/db', '--timeout=120s');
    await lab.reinstall(22);
    await way.rejoin();
    await lab.on(14);
    await lab.off(21, 13);
    await sleep(60_000);
    const worker = await timed(way.forceWorker, [...MASTERS, 22]);
    await sleep(3000);
    const replace = await timed(way.replace, [11, 12, 14, 22]);

    await lab.off(14);
    await sleep(60_000);
    return { create: created, live, cleaned, worker, replace, master: await timed(way.forceMaster, [11, 12, 22]) };
  });
}

/** CoreDNS takes 5 s to stop, and where it starts is chance. */
async function moveDnsOff(lab: Lab, n: number): Promise<void> {
  await lab.kubectl(11, 'drain', `h${n}`, '--pod-selector=k8s-app=kube-dns');
  await lab.kubectl(11, 'rollout', 'status', 'deployment/coredns', '--namespace=kube-system', '--timeout=180s');
  await lab.kubectl(11, 'uncordon', `h${n}`);
}

function withMuster(lab: Lab, operator: Operator): Way {
  const apply = () => {
    writeRoster(operator, MASTERS, WORKERS);
    return operator.succeed('apply', '--yes');
  };
  const remove = (...args: string[]) => operator.succeed('node', 'remove', ...args, '--yes');
  return {
    create: apply,
    removeLive: () => remove('h22'),
    rejoin: apply,
    forceWorker: () => remove('h21', '--force'),
    replace: () => operator.succeed('node', 'replace', 'h13', '--with', lab.address(14), '--force', '--yes'),
    forceMaster: () => remove('h14', '--force'),
  };
}

function bare(lab: Lab): Way {
  return {
    create: () => byHand.create(lab, MASTERS, WORKERS),
    removeLive: () => byHand.removeLiveWorker(lab, 22),
    likeMusters: async () => {
      await lab.reinstall(22);
      await byHand.joinBehindBalancers(lab, MASTERS, [22]);
      await settle(lab);
      return () => byHand.removeLiveWorker(lab, 22, byHand.CLEAN_UP);
    },
    rejoin: () => byHand.joinWorker(lab, 22),
    forceWorker: () => byHand.removeDeadWorker(lab, 21, 'db-0'),
    replace: () => byHand.replaceDeadMaster(lab, 13, 14),
    forceMaster: () => byHand.removeDeadMaster(lab, 14),
  };
}
