import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import type { DesiredCluster, Role } from '../../src/model/desired.js';

const SMALLEST = `
apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.1], roles: [master] }] }
`;
const { cluster: defaults } = parseClusterfile(SMALLEST, '/Clusterfile');

export interface Listing {
  address: string;
  role: Role;
  password: string;
  group?: object;
}

/** What a Clusterfile with these hosts asks for. All that is not given comes from the real reader. */
export function desiredCluster(
  listings: Listing[],
  { failover = {}, drain = {}, more = {}, ...fields } = {},
): DesiredCluster {
  const { settings } = defaults;
  return {
    ...defaults,
    ...fields,
    hosts: listings.map(({ address, role, password, group }) => ({
      ...defaults.hosts[0],
      address,
      role,
      roles: [role],
      login: { password },
      ...group,
    })),
    settings: {
      ...settings,
      failover: { ...settings.failover, ...failover },
      drain: { ...settings.drain, ...drain },
      ...more,
    },
  };
}
