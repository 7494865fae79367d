import { type LockHolder, parseHolder } from '../model/lock-holder.js';
import type { Labels } from '../model/workload.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

/** A value with its resourceVersion. A write is refused if the object has changed since that version. */
export interface Versioned<Value> {
  readonly version?: string;
  readonly value?: Value;
}

export interface LockState {
  readonly holder: LockHolder;
  /** Another run is waiting, and the holder is preemptible. */
  readonly isWanted?: boolean;
}

export const LEASE_SECONDS = 20;

const SECRETS = '/api/v1/namespaces/kube-system/secrets';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const SECRET = 'muster-state';
const LEASE = 'muster';

/** The two objects that a cluster's operators share: the cluster copy of the record, and the lock. */
export class Coordination {
  constructor(private readonly api: Api) {}

  async readState(): Promise<Versioned<Labels>> {
    const secret = await this.api.get<{ metadata: Metadata; data?: Labels }>(`${SECRETS}/${SECRET}`);
    return { version: secret?.metadata.resourceVersion, value: secret && (secret.data ?? {}) };
  }

  /** Returns the new version, or nothing if somebody else has written since. */
  writeState(data: Labels, version: string | undefined): Promise<string | undefined> {
    return this.write(SECRETS, { name: SECRET, resourceVersion: version }, { data });
  }

  async readLock(): Promise<Versioned<LockState>> {
    const lease = await this.api.get<{ metadata: Metadata; spec: { holderIdentity?: string } }>(`${LEASES}/${LEASE}`);
    const { annotations = {}, resourceVersion: version } = lease?.metadata ?? {};
    const holder = lease?.spec.holderIdentity ? parseHolder(annotations['muster/holder'] ?? '{}') : undefined;
    return { version, value: holder && { holder, isWanted: 'muster/wanted' in annotations } };
  }

  /** `undefined` releases the lock. Returns the new version, or nothing if somebody else has written since. */
  writeLock(state: LockState | undefined, version: string | undefined): Promise<string | undefined> {
    const annotations = state && {
      'muster/holder': JSON.stringify(state.holder),
      ...(state.isWanted && { 'muster/wanted': 'true' }),
    };
    const spec = {
      holderIdentity: state && `${state.holder.who} ${state.holder.folder}`,
      leaseDurationSeconds: LEASE_SECONDS,
      // The API requires microseconds. Readers ignore this time, and only check that the object keeps changing.
      renewTime: new Date().toISOString().replace('Z', '000Z'),
    };
    return this.write(LEASES, { name: LEASE, resourceVersion: version, annotations }, { spec });
  }

  private async write(collection: string, metadata: Partial<Metadata>, rest: object): Promise<string | undefined> {
    const [method, path] = metadata.resourceVersion ? ['PUT', `${collection}/${metadata.name}`] : ['POST', collection];
    const { status, body } = await this.api.expect(method, path, { metadata, ...rest }, 404, 409);
    return status < 300 ? (body as { metadata: Metadata }).metadata.resourceVersion : undefined;
  }
}
