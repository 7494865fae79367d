import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import type { DesiredHost } from '../../model/desired.js';
import { isControlPlanePart } from '../../model/files.js';
import { rolesOf } from '../../model/group.js';
import { messageOf } from '../../model/problem.js';
import { CONTROL_PLANE_PARTS } from '../../model/rollout.js';
import type { FileSettings } from '../../model/settings.js';
import { formatList } from '../../util/words.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { closest, didYouMean } from '../diagnostics/spelling.js';
import { boolean, format, list, located, type Located, type Read, record, text, textOrEmpty } from '../yaml/shape.js';
import { child, isBlank } from '../yaml/tree.js';
import { resolvePath } from './login.js';

const LARGEST_BYTES = 2 ** 20;
const PARTS = ['kubelet', ...CONTROL_PLANE_PARTS];
const READABLE_BY_OTHERS = 0o004;
const KEY_MATERIAL = /PRIVATE KEY-----|client-key-data|EncryptionConfiguration/;

/** Each with who writes it. */
const TAKEN_PATHS: readonly (readonly [RegExp, string])[] = [
  [/^\/(proc|sys|dev|run|var\/run)\//, 'the running system, and would be gone after a reboot'],
  [/^\/etc\/(machine-id$|ssh\/ssh_host_)/, "the host's identity"],
  [/^\/(var\/lib\/muster\/|etc\/muster\/|etc\/hosts$|etc\/kubernetes\/(.*\/)?muster-)/, 'muster'],
  [/^\/var\/lib\/(etcd\/|kubelet\/(pki\/|(instance-)?config\.yaml$|kubeadm-flags\.env$))/, 'kubeadm'],
  [/^\/etc\/kubernetes\/((super-)?admin|(bootstrap-)?kubelet|controller-manager|scheduler)\.conf$/, 'kubeadm'],
  [/^\/etc\/kubernetes\/manifests\/(etcd|kube-(apiserver|controller-manager|scheduler))\.yaml$/, 'kubeadm'],
  [/^\/etc\/kubernetes\/pki\/(ca|sa|apiserver[\w-]*|front-proxy-\w+)\.(crt|key|pub)$/, 'kubeadm'],
];

const hostPath = format('an absolute path of letters, digits and "._-+@:=,", without ".." or a final "/"', (path) =>
  path.length <= 1024 && /^(\/(?!\.\.?(\/|$))[\w.+@:=,-]{1,200})+$/.test(path) ? path : undefined,
);
const mode = format('three or four octal digits, such as "0640"', (digits) =>
  /^(0o?)?[0-7]{3}$|^[0-7]{4}$/.test(digits) ? Number.parseInt(digits.replace('o', ''), 8) : undefined,
);
const owner = format('USER or USER:GROUP, by name or by number', (name) =>
  /^\w[\w-]*(:\w[\w-]*)?$/.test(name) ? name : undefined,
);
const restarted = format(`one of ${PARTS.join(', ')}, or a systemd unit`, (name) =>
  /^\w[\w.@:-]*$/.test(name) ? name.replace(/^kubelet\.service$/, 'kubelet') : undefined,
);

const fileShape = located(
  record(
    {
      path: located(hostPath),
      from: located(text),
      content: textOrEmpty,
      roles: list(located(text)),
      mode,
      owner,
      restart: list(located(restarted)),
      secret: boolean,
    },
    {
      unknownKeys: 'error',
      synonyms: { src: 'from', source: 'from', dst: 'path', dest: 'path', role: 'roles', perm: 'mode', user: 'owner' },
    },
  ),
);

export const filesShape = list(fileShape);

type Entry = Read<typeof fileShape>;

export function readFiles(
  entries: readonly Entry[],
  hosts: readonly DesiredHost[],
  report: Diagnostics,
): FileSettings[] {
  const members = hosts.filter(({ role }) => role === 'master' || role === 'node');
  const groups = [...new Set(members.map(({ role, roles }) => rolesOf(role, roles).join('\n')))].map((each) =>
    each.split('\n'),
  );
  const known = [...new Set(['master', 'node', ...groups.flat()])];
  const files: FileSettings[] = [];
  for (const entry of entries) {
    const file = readFile(entry, known, report);
    if (!file) continue;
    const reaches = (roles: readonly string[], { roles: wanted }: FileSettings): boolean =>
      wanted.some((role) => roles.includes(role));
    const isRival = (other: FileSettings): boolean =>
      other.path === file.path && groups.some((roles) => reaches(roles, file) && reaches(roles, other));
    if (files.some(isRival)) report.error(entry, `An earlier entry gives ${file.path} to some of the same hosts.`);
    const part = file.restart.find(isControlPlanePart);
    const isOnMasters =
      file.roles.includes('master') || groups.some((roles) => roles[0] === 'master' && reaches(roles, file));
    if (part && !isOnMasters) report.error(entry, `Only masters run ${part}, and no master gets this file.`);
    files.push(file);
  }
  return files;
}

function readFile(entry: Entry, knownRoles: readonly string[], report: Diagnostics): FileSettings | undefined {
  const { path, owner = 'root:root', restart = [] } = entry.value;
  if (!isWritten(entry, 'path')) report.error(entry, 'A file needs "path", which is its place on the hosts.');
  const takenBy = TAKEN_PATHS.find(([pattern]) => pattern.test(path?.value ?? ''))?.[1];
  if (path && takenBy) report.error(path, `${path.value} belongs to ${takenBy}.`);
  for (const name of restart) checkRestart(name, report);
  const roles = readRoles(entry, knownRoles, report);
  const bytes = readContent(entry, report);
  if (!path || !bytes) return undefined;

  const hasKey = KEY_MATERIAL.test(bytes.toString('latin1'));
  const { mode = hasKey || entry.value.secret ? 0o600 : 0o644 } = entry.value;
  const { secret = (mode & READABLE_BY_OTHERS) === 0 } = entry.value;
  return {
    path: path.value,
    content: bytes.toString('base64'),
    sha256: createHash('sha256').update(bytes).digest('hex'),
    roles,
    mode,
    owner,
    restart: withKubelet(restart.map(({ value }) => value)),
    secret: secret || hasKey,
  };
}

/** A kubelet that runs on takes long to report a broken runtime, but one that starts exits at once. */
function withKubelet(names: readonly string[]): string[] {
  const hasRuntime = names.some((name) => /^(containerd|crio|cri-docker)(\.service)?$/.test(name));
  return [...new Set(hasRuntime ? [...names, 'kubelet'] : names)].sort();
}

function checkRestart(name: Located<string>, report: Diagnostics): void {
  if (PARTS.includes(name.value) || !/^(kube-?(api|contr|sched|proxy)|apiserver|api-server)/i.test(name.value)) return;
  const hint = didYouMean(closest(name.value, PARTS) ?? PARTS.find((part) => part.endsWith(name.value)));
  report.error(name, `Of Kubernetes, a file can restart only ${formatList(PARTS)}.${hint}`);
}

function readRoles(entry: Entry, known: readonly string[], report: Diagnostics): string[] {
  const { roles } = entry.value;
  if (!roles) return ['master', 'node'];
  if (roles.length === 0)
    report.error(entry, 'With no roles no host would get this file. Leave "roles" out for every host.');
  for (const role of roles.filter(({ value }) => !known.includes(value))) {
    const meant = role.value === 'worker' ? 'node' : closest(role.value, known);
    report.warn(role, `No master or worker has this role, so it gives the file to none.${didYouMean(meant)}`);
  }
  return roles.map(({ value }) => value);
}

/** A file's bytes go to the hosts as they are. */
function readContent(entry: Entry, report: Diagnostics): Buffer | undefined {
  const { from, content } = entry.value;
  if (isWritten(entry, 'from') === (content !== undefined))
    return report.error(entry, 'A file needs either "from", which is a file on this machine, or "content".');
  if (!from) return content === undefined ? undefined : Buffer.from(content);
  const path = resolvePath(from.value, report.file);
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile())
      throw new Error(stats ? 'it is not a file. List each file by itself.' : 'there is no such file.');
    if (stats.size > LARGEST_BYTES) throw new Error('it is larger than 1 MiB.');
    const bytes = readFileSync(path);
    if (/^(\ufeff#!|#![^\n]*\r\n)/.test(bytes.toString('utf8', 0, 256)))
      report.warn(from, "This script has a byte order mark or Windows's line endings, so a host cannot run it.");
    return bytes;
  } catch (error) {
    return report.error(from, `${path} cannot be used: ${messageOf(error)}`);
  }
}

function isWritten({ tree }: Entry, key: string): boolean {
  const value = child(tree, key);
  return value !== undefined && !isBlank(value);
}
