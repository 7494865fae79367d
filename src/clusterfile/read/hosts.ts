import type { DesiredHost } from '../../model/desired.js';
import { addressesIn, type AddressRange, explainBadRange, parseRange } from '../address-range.js';
import type { Diagnostics, Place } from '../diagnostics/report.js';
import { MAX_HOSTS, MAX_VARIABLES } from '../limits.js';
import type { Located } from '../yaml/shape.js';
import { child, isBlank, type Tree } from '../yaml/tree.js';
import type { EnvEntries, GroupFields, SpecFields } from './cluster-shape.js';
import { readGroup } from './group.js';
import { layerLogins, readLogin } from './login.js';
import { checkMasters, decideRole } from './roles.js';

/** Where the hosts are written in the file, for the editors. */
export interface HostLayout {
  readonly list: Tree;
  readonly groups: readonly GroupLayout[];
}

export interface GroupLayout {
  readonly tree: Tree;
  readonly ips: Tree;
  readonly roles: readonly string[];
  readonly entries: readonly Located<AddressRange>[];
}

export function readHosts(
  spec: SpecFields,
  groups: Located<Located<GroupFields>[]>,
  report: Diagnostics,
): { hosts: DesiredHost[]; env: Record<string, string>; layout: HostLayout } {
  const sharedLogin = readLogin(spec.ssh, report);
  const sharedEnv = readEnv(spec.env, report);
  const copies = groups.value.filter((group) => group.value.env).length;
  if (copies * Object.keys(sharedEnv).length > MAX_VARIABLES) {
    report.abort(groups, 'spec.env is too long for this many groups with an env of their own.');
  }
  const addressSet = new AddressSet(report);
  const hosts: DesiredHost[] = [];
  const layouts: GroupLayout[] = [];
  let areMastersKnown = true;

  for (const group of groups.value) {
    const { ips, roles, ssh, env: ownEnv } = group.value;
    const words = (roles?.value ?? []).map((word) => word.trim());
    const role = decideRole(words, roles ?? group, report);
    const groupLogin = layerLogins(sharedLogin, readLogin(ssh, report));
    const env = ownEnv ? { ...sharedEnv, ...readEnv(ownEnv, report) } : sharedEnv;
    const given = readGroup(group.value, report);
    const entries = readEntries(group, report);
    if (ips) layouts.push({ tree: group.tree, ips: ips.tree, roles: words, entries });
    if (role === undefined || (role === 'master' && entries.length < countWritten(ips?.tree))) areMastersKnown = false;

    for (const entry of entries) {
      const { port } = entry.value;
      const login = port === undefined ? groupLogin : { ...groupLogin, port };
      for (const address of addressSet.add(entry))
        if (role) hosts.push({ address, role, roles: words, login, env, ...given });
    }
  }
  // If an entry could not be read, it may be the master that seems to be missing.
  if (areMastersKnown) checkMasters(hosts, groups, report);
  return { hosts, env: sharedEnv, layout: { list: groups.tree, groups: layouts } };
}

/** Reports an address that is listed twice, and stops at the limit on hosts. */
class AddressSet {
  readonly #places = new Map<string, Place>();
  #count = 0;

  constructor(private readonly report: Diagnostics) {}

  add(entry: Located<AddressRange>): string[] {
    const { report } = this;
    this.#count += entry.value.count;
    if (this.#count > MAX_HOSTS) report.abort(entry, `This makes more than ${MAX_HOSTS.toLocaleString('en')} hosts.`);

    const addresses = addressesIn(entry.value);
    const repeated = addresses.find((address) => this.#places.has(address));
    const first = this.#places.get(repeated ?? '');
    if (first) report.error(entry, `${repeated} is listed twice; it is also on line ${report.lineOf(first)}.`);
    for (const address of addresses) if (!this.#places.has(address)) this.#places.set(address, entry);
    return addresses;
  }
}

function readEntries(group: Located<GroupFields>, report: Diagnostics): Located<AddressRange>[] {
  // An empty `ips` is how sealos leaves a group whose last host was deleted.
  if (child(group.tree, 'ips') === undefined) report.error(group, 'This group has no ips.');
  return (group.value.ips?.value ?? []).flatMap((entry) => {
    const range = parseRange(entry.value);
    if (range === undefined) report.error(entry, explainBadRange(entry.value));
    return range ? [{ ...entry, value: range }] : [];
  });
}

function countWritten(ips: Tree | undefined): number {
  if (ips === undefined) return 0;
  return ips.type === 'list' ? ips.items.filter((item) => !isBlank(item)).length : 1;
}

function readEnv(entries: EnvEntries | undefined, report: Diagnostics): Record<string, string> {
  const variables = new Map<string, string>();
  for (const entry of entries ?? []) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(entry.value) ?? [];
    if (name === undefined) report.warn(entry, 'This env entry is ignored; write it as NAME=value.');
    else if (name.startsWith('SEALOS_SYS')) report.warn(entry, 'This env entry is ignored: SEALOS_SYS is reserved.');
    else variables.set(name, value);
  }
  return Object.fromEntries(variables);
}
