import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Login } from '../model/login.js';
import type { ClusterRecord } from '../model/record.js';
import type { ShellOpener } from '../model/shell.js';
import { type Clients, createClients } from '../observe/clients.js';
import { SshTargets } from '../observe/ssh-targets.js';
import { openShells } from '../ssh/open.js';
import type { Clock } from '../util/clock.js';

export interface ConnectionOptions {
  readonly transport: 'builtin' | 'system';
  readonly strictHostKeys: boolean;
  readonly connectTimeoutMs: number;
  readonly parallel: number;
  /** From the command line. It is tried first. */
  readonly login: Login;
}

/** Our connections to a cluster's hosts, and the clock that every wait on them uses. */
export interface Connections {
  readonly targets: SshTargets;
  readonly clients: Clients;
  clientsFor(record: ClusterRecord): Clients;
  /** Starts logging in to every recorded host, the API and etcd, so that a dead one's timeout runs while we do other things. */
  preconnect(): void;
  /** Ends every wait and connection, and allows no more. */
  readonly abandon: () => void;
  /** Allows one more request, even after `abandon`, and gives up on it after a few seconds. */
  runFinalRequest<Result>(request: () => Promise<Result>): Promise<Result | undefined>;
  close(): void;
}

const FINAL_REQUEST_MS = 15_000;
const MAX_PRECONNECTED = 100;

export async function openConnections(
  connection: ConnectionOptions,
  pins: Map<string, string>,
  record: () => ClusterRecord,
): Promise<Connections> {
  const pool = await openShells({ ...connection, pins });
  const targets = new SshTargets(record, pins, connection.login);
  const abandoned = new AbortController();
  let open = newSignal();

  const shells: ShellOpener = {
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
  const clients = createClients({ ...parts, record });
  const close = (): void => {
    open.abort();
    pool.closeAll();
  };

  return {
    targets,
    clients,
    clientsFor: (other) => createClients({ ...parts, record: () => other }),
    preconnect: () => {
      const addresses = [...record().hosts.keys()].slice(0, MAX_PRECONNECTED);
      for (const address of addresses) shells.open(targets.of(address)).catch(() => undefined);
      if (record().identity) clients.kube.preconnect();
      if (record().identity?.externalEtcd === false) clients.etcd.preconnect();
    },
    abandon: () => {
      abandoned.abort();
      close();
    },
    runFinalRequest: (request) => {
      if (open.signal.aborted) open = newSignal();
      return Promise.race([
        request(),
        clock.sleep(FINAL_REQUEST_MS).then(
          () => undefined,
          () => undefined,
        ),
      ]);
    },
    close,
  };
}

function newSignal(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
