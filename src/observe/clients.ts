import { Etcd } from '../etcd/etcd.js';
import { Machine } from '../host/machine.js';
import { Api } from '../kube/api.js';
import { Kube } from '../kube/kube.js';
import type { ClusterRecord, HostRecord } from '../model/record.js';
import type { ShellOpener, SshTarget } from '../model/shell.js';
import type { Clock } from '../util/clock.js';
import { runLocally } from './local-command.js';

/** Everything outside this process. Observing and applying touch nothing else. */
export interface Clients {
  readonly clock: Clock;
  readonly connectTimeoutMs: number;
  readonly kube: Kube;
  readonly etcd: Etcd;
  readonly runLocally: typeof runLocally;
  connect(target: SshTarget): Promise<Machine>;
  /** The API server of this one master. */
  kubeOn(address: string): Kube;
  /** Whether this master's own API server answers /readyz, in one try. One that we cannot ask is not ready. */
  isApiReady(address: string): Promise<boolean>;
}

type Masters = ConstructorParameters<typeof Api>[1];

export interface ClientParts {
  readonly shells: ShellOpener;
  readonly clock: Clock;
  readonly connectTimeoutMs: number;
  /** The record as it is at this moment: the masters change while a plan runs. */
  readonly record: () => ClusterRecord;
  /** Fires when the session is abandoned. */
  readonly abandoned: AbortSignal;
  readonly targetOf: (address: string) => SshTarget;
}

export function createClients({ shells, clock, connectTimeoutMs, record, abandoned, targetOf }: ClientParts): Clients {
  const masters: Masters = () =>
    controlPlaneTiers(record()).map((tier) =>
      tier.map(({ address, nodeAddress }) => ({ ...targetOf(address), nodeAddress, ca: record().identity?.ca })),
    );
  const apiThrough = (some: Masters): Api => new Api(shells, some, () => record().identity?.apiPort ?? 6443, clock);
  const apiOn = (address: string): Api =>
    apiThrough(() => [
      masters()
        .flat()
        .filter((master) => master.address === address),
    ]);
  return {
    clock,
    connectTimeoutMs,
    kube: new Kube(apiThrough(masters)),
    kubeOn: (address) => new Kube(apiOn(address)),
    isApiReady: (address) => apiOn(address).isReady(),
    etcd: new Etcd(shells, masters, clock, Math.max(connectTimeoutMs, 2000)),
    runLocally: (command, env, timeoutMs) => runLocally(command, env, timeoutMs, abandoned),
    connect: async (target) => new Machine(await shells.open(target)),
  };
}

/**
 * The masters to send requests to, in order of preference. One that was forced out is never used, because it may have
 * come back with an etcd that has diverged.
 */
export function controlPlaneTiers(record: ClusterRecord): HostRecord[][] {
  const masters = [...record.hosts.values()].filter(({ role }) => role === 'master');
  const seed = record.recovery?.from ?? (record.restore?.phase === 'begun' ? record.restore.seed : undefined);
  if (seed !== undefined) return [masters.filter(({ address }) => address === seed)];
  const usable = masters.filter(({ phase }) => ['joined', 'removing', 'joining'].includes(phase));
  const isSteady = ({ phase, maintenance }: HostRecord): boolean => phase === 'joined' && !maintenance;
  return [usable.filter(isSteady), usable.filter((host) => !isSteady(host))];
}
