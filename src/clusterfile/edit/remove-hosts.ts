import { isDeepStrictEqual } from 'node:util';
import type { DesiredHost } from '../../model/desired.js';
import { type Endpoint, formatEndpoint } from '../../util/address.js';
import { addressesIn, type AddressRange, formatRange } from '../address-range.js';
import { cannotEdit } from '../file.js';
import type { HostLayout } from '../read/hosts.js';
import { ListEditor } from '../yaml/splice.js';
import type { Tree } from '../yaml/tree.js';
import { parseForEdit, readBack, toEndpoint } from './verify-edit.js';

/** Each address to remove from the file, with its replacement if it has one. */
type Changes = ReadonlyMap<string, Endpoint | undefined>;

/** An address that the file does not list is ignored. A group is removed with its last host. */
export function withoutHosts(text: string, path: string, addresses: readonly string[]): string {
  return edit(text, path, () => new Map(addresses.map((address) => [toEndpoint(address, path).address, undefined])));
}

/** The replacement takes the host's place in its group, and its entry's port unless it names one. */
export function withHostReplaced(text: string, path: string, address: string, replacement: string): string {
  const oldAddress = toEndpoint(address, path).address;
  const newHost = toEndpoint(replacement, path);
  return edit(text, path, (hosts) => {
    const isListed = (wanted: string): boolean => hosts.some((host) => host.address === wanted);
    // With only the replacement listed, the edit has been made before.
    if (!isListed(oldAddress) && !isListed(newHost.address)) throw cannotEdit(path, `it does not list ${oldAddress}`);
    if (isListed(oldAddress) && isListed(newHost.address) && oldAddress !== newHost.address) {
      throw cannotEdit(path, `it already lists ${newHost.address}`);
    }
    return new Map([[oldAddress, newHost]]);
  });
}

function edit(text: string, path: string, decide: (hosts: readonly DesiredHost[]) => Changes): string {
  const { cluster, layout } = parseForEdit(text, path);
  const changes = decide(cluster.hosts);
  const hosts = cluster.hosts.flatMap((host) => changeHost(host, changes));
  if (!hosts.some(({ role }) => role === 'master')) throw cannotEdit(path, 'no master would be left');

  const edited = changeText(text, layout, changes);
  if (edited === text && isDeepStrictEqual(hosts, cluster.hosts)) return text;
  if (isDeepStrictEqual(readBack(edited, path), { ...cluster, hosts })) return edited;
  throw cannotEdit(path, 'the entry cannot be changed alone, as when an alias shares it with something else');
}

function changeHost(host: DesiredHost, changes: Changes): DesiredHost[] {
  if (!changes.has(host.address)) return [host];
  const replacement = changes.get(host.address);
  if (replacement === undefined) return [];
  const { address, port } = replacement;
  return [{ ...host, address, login: { ...host.login, ...(port && { port }) } }];
}

function changeText(text: string, layout: HostLayout, changes: Changes): string {
  const editor = new ListEditor(text);
  const emptiedGroups = new Map<Tree, string[]>();
  for (const { tree, ips, entries } of layout.groups) {
    const touched = entries.filter(({ value }) => addressesIn(value).some((address) => changes.has(address)));
    if (touched.length === 0) continue;
    const rewritten = new Map(touched.map((entry) => [entry.tree, changeRange(entry.value, changes)]));
    if (entries.every((entry) => rewritten.get(entry.tree)?.length === 0)) emptiedGroups.set(tree, []);
    else editor.change(ips, rewritten);
  }
  editor.change(layout.list, emptiedGroups);
  return editor.toString();
}

/** Splits a range around the addresses that change. Removing .3 from `.1-.5` gives `.1-.2` and `.4-.5`. */
function changeRange(range: AddressRange, changes: Changes): string[] {
  const entries: string[] = [];
  let run: AddressRange | undefined;
  for (const address of addressesIn(range)) {
    if (!changes.has(address)) {
      run = run ? { ...run, count: run.count + 1 } : { ...range, address, count: 1 };
      continue;
    }
    if (run) entries.push(formatRange(run));
    run = undefined;
    const replacement = changes.get(address);
    if (replacement) entries.push(formatEndpoint(replacement.address, replacement.port ?? range.port));
  }
  return run ? [...entries, formatRange(run)] : entries;
}
