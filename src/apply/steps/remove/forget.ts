import { type HostRecord, withoutRebuild } from '../../../model/record.js';
import type { StepContext } from '../../step-context.js';

export function forget(context: StepContext): Promise<void> {
  const { address } = context.host;
  return context.session.store.change({ drop: [address], fields: withoutRebuild(context.record, address) });
}

/** Ends the cluster and makes every host a tombstone in one change, so that an interrupted reset loses no host. */
export function endCluster({ record, session }: StepContext): Promise<void> {
  const put = [...record.hosts.values()].map((host): HostRecord => ({
    ...host,
    phase: 'tombstone',
    endpointName: record.identity?.endpointName,
    memberId: undefined,
    failure: undefined,
    standsInFor: undefined,
  }));
  const fields = {
    identity: undefined,
    kubeconfig: undefined,
    issued: undefined,
    recovery: undefined,
    withdrawn: undefined,
    rebuilds: undefined,
    restore: undefined,
    registry: undefined,
    images: undefined,
    addons: undefined,
    altNames: undefined,
    encryption: undefined,
    apiVip: undefined,
  };
  return session.store.change({ fields, put });
}
