import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Login } from '../model/login.js';
import type { ClusterRecord } from '../model/record.js';
import type { Shells } from '../model/shell.js';
import { realWorld, type World } from '../observe/clients.js';
import { Targets } from '../observe/ssh-targets.js';
import { openShells } from '../ssh/open.js';
import type { Clock } from '../util/clock.js';

export interface Connection {
  readonly transport: 'builtin' | 'system';
  readonly strictHostKeys: boolean;
  readonly connectTimeoutMs: number;
  readonly parallel: number;
  /** From the command line. It is tried first. */
  readonly login: Login;
}

/** Our connections to a cluster's hosts, and the clock that every wait on them uses. */
export interface Line {
  readonly targets: Targets;
  readonly shells: Shells;
  readonly world: World;
  worldOf(record: ClusterRecord): World;
  /** Starts logging in to every recorded host, so that a dead one's timeout runs while we do other things. */
  dialAhead(): void;
  /** Ends every wait and connection, and allows no more. */
  readonly abandon: () => void;
  /** Lets a last word through, even after `abandon`, and gives up on it if it takes long. */
  lastly<Result>(word: () => Promise<Result>): Promise<Result | undefined>;
  hangUp(): void;
}

const LAST_WORD_MS = 15_000;
const MOST_DIALLED_AHEAD = 100;

export async function openLine(
  connection: Connection,
  pins: Map<string, string>,
  record: () => ClusterRecord,
): Promise<Line> {
  const pool = await openShells({ ...connection, pins });
  const targets = new Targets(record, pins, connection.login);
  const abandoned = new AbortController();
  let open = newSignal();

  const shells: Shells = {
    open: async (target) => {
      open.signal.throwIfAborted();
      return pool.open(target);
    },
    closeAll: () => pool.closeAll(),
  };
  const clock: Clock = { now: () => Date.now(), sleep: (ms) => sleep(ms, undefined, { signal: open.signal }) };
  const parts = {
    ...connection,
    shells,
    clock,
    abandoned: abandoned.signal,
    targetOf: (address: string) => targets.of(address),
  };
  const hangUp = (): void => {
    open.abort();
    pool.closeAll();
  };

  return {
    targets,
    shells,
    world: realWorld({ ...parts, record }),
    worldOf: (other) => realWorld({ ...parts, record: () => other }),
    dialAhead: () => {
      const addresses = [...record().hosts.keys()].slice(0, MOST_DIALLED_AHEAD);
      for (const address of addresses) shells.open(targets.of(address)).catch(() => undefined);
    },
    abandon: () => {
      abandoned.abort();
      hangUp();
    },
    lastly: (word) => {
      if (open.signal.aborted) open = newSignal();
      return Promise.race([
        word(),
        clock.sleep(LAST_WORD_MS).then(
          () => undefined,
          () => undefined,
        ),
      ]);
    },
    hangUp,
  };
}

function newSignal(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
