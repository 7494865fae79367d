import type { Session } from '../../src/apply/session.js';
import type { DesiredCluster } from '../../src/model/desired.js';
import { withChange } from '../../src/model/record.js';
import { Targets } from '../../src/observe/targets.js';
import { controlPlaneTiers } from '../../src/observe/world.js';
import { controlPlane } from './fake-control-plane.js';
import { connect, logIn } from './fake-machine.js';
import type { Referee } from './referee.js';
import type { Run } from './run.js';
import type { Site } from './site.js';

export interface Stage {
  site: Site;
  run: Run;
  referee: Referee;
}

/** A sleep may last longer than was asked, and long ones keep the polling cheap. */
const SHORTEST_SLEEP_MS = 4000;
const LOCAL = { isLocal: true };

export function fakeSession(stage: Stage, desired: DesiredCluster): Session {
  const { site, run } = stage;
  const store = fakeStore(stage);
  const targets = new Targets(() => store.record, new Map(site.pins));
  targets.list(desired);
  const masters = () =>
    controlPlaneTiers(store.record).flatMap((tier) => tier.map(({ address }) => targets.of(address)));
  const world = {
    ...controlPlane(stage, masters),
    clock: { now: () => site.now, sleep: (ms) => run.call(() => site.pass(Math.max(ms, SHORTEST_SLEEP_MS)), LOCAL) },
    connectTimeoutMs: 3000,
    isApiReady: (address) =>
      run.call(() => site.cluster?.isServedBy(site.at(address)) && 'login' in logIn(stage, targets.of(address)), LOCAL),
    reach: (target) => run.call(() => connect(stage, target)),
    runLocally: (command, env) => run.call(() => powerOff(stage, command, env.MUSTER_HOST), LOCAL),
  };
  const saveSnapshot = () => run.call(() => 'snapshot.db', LOCAL);
  return { desired, store, targets, world, parallel: 4, saveSnapshot } as unknown as Session;
}

/** A change shows at once, but reaches the disk only if somebody waits for it. */
function fakeStore({ site, run, referee }: Stage) {
  const store = {
    record: site.record,
    change(change) {
      const record = { ...withChange(store.record, change), serial: store.record.serial + 1 };
      store.record = record;
      const save = () => {
        if (record.serial < site.record.serial) return;
        referee.onSave(site.record, record);
        site.record = record;
      };
      return { then: (resolve, reject) => run.call(save, LOCAL).then(resolve, reject) };
    },
  };
  return store;
}

function powerOff({ site, referee }: Stage, command: string, address: string) {
  if (command === 'false') return 'ended with exit code 1';
  site.at(address).powerOff();
  referee.attestedOff.add(referee.recordedId(address));
  return undefined;
}
