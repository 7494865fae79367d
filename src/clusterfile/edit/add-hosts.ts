import { isDeepStrictEqual } from 'node:util';
import type { DesiredCluster, Role } from '../../model/desired.js';
import type { Login } from '../../model/login.js';
import { type Endpoint, formatEndpoint } from '../../util/address.js';
import { formatRange } from '../address-range.js';
import { cannotEdit } from '../file.js';
import type { GroupLayout, HostLayout } from '../read/hosts.js';
import { toSshFields } from '../read/login.js';
import { ROLES } from '../read/roles.js';
import { ListEditor } from '../yaml/splice.js';
import { child } from '../yaml/tree.js';
import { parseForEdit, readBack, toEndpoint } from './verify-edit.js';

/** A host that the file already lists in this role is left as it is. */
export function withHostsAdded(
  text: string,
  path: string,
  role: Role,
  endpoints: readonly string[],
  login?: Login,
): string {
  const { cluster, layout } = parseForEdit(text, path);
  const newHosts = new Map(endpoints.map((each) => toEndpoint(each, path)).map((each) => [each.address, each]));
  for (const host of cluster.hosts) {
    if (newHosts.delete(host.address) && host.role !== role)
      throw cannotEdit(path, `it lists ${host.address} as a ${host.role}`);
  }
  if (newHosts.size === 0) return text;

  const ips = [...newHosts.values()].map(({ address, port }) => formatEndpoint(address, port));
  const ssh = toSshFields(login);
  const hasLogin = Object.keys(ssh).length > 0;
  const group = hasLogin ? undefined : layout.groups.findLast((each) => isPlainGroup(each, role));
  const attempts = [
    ...(group ? [extendGroup(text, group, ips)] : []),
    addGroup(text, layout, { roles: [role], ips, ...(hasLogin && { ssh }) }),
  ];
  const edited = attempts.find((attempt) => onlyAdds(cluster, readBack(attempt, path), newHosts, role));
  if (edited === undefined) throw cannotEdit(path, 'spec.hosts would not read back with just these hosts added');
  return edited;
}

/** A new host must not inherit another's login, variables, labels or second role. */
function isPlainGroup({ tree, roles, entries }: GroupLayout, role: Role): boolean {
  const hasOnlyRole = ROLES.every((known) => roles.includes(known) === (known === role));
  return (
    hasOnlyRole && entries.length > 0 && ['ssh', 'env', 'labels', 'taints', 'kubelet'].every((key) => !child(tree, key))
  );
}

function extendGroup(text: string, group: GroupLayout, ips: readonly string[]): string {
  const editor = new ListEditor(text);
  for (const { tree, value } of group.entries.slice(-1)) {
    editor.change(group.ips, new Map([[tree, [tree.type === 'scalar' ? tree.text : formatRange(value), ...ips]]]));
  }
  return editor.toString();
}

function addGroup(text: string, { list }: HostLayout, group: object): string {
  const editor = new ListEditor(text);
  if (list.type === 'list') editor.append(list, group);
  return editor.toString();
}

function onlyAdds(
  before: DesiredCluster,
  after: DesiredCluster | undefined,
  newHosts: ReadonlyMap<string, Endpoint>,
  role: Role,
): boolean {
  if (after === undefined) return false;
  const added = after.hosts.filter((host) => newHosts.has(host.address) && host.role === role);
  const hosts = after.hosts.filter(({ address }) => !newHosts.has(address));
  return added.length === newHosts.size && isDeepStrictEqual({ ...after, hosts }, before);
}
