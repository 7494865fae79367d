import type { Credential } from '../../commands/issue-credential.js';
import type { Person } from '../../kube/signing-request.js';
import { formatWords } from '../../model/advice.js';
import { OperatorError } from '../../model/problem.js';
import { formatDuration } from '../../util/duration.js';
import { formatList } from '../../util/words.js';

export interface PersonOptions {
  readonly for?: string;
  readonly group?: readonly string[];
  readonly ttl?: number;
}

export interface Grant extends Person {
  readonly ttlMs: number;
}

const DEFAULT_TTL_MS = 8 * 3_600_000;
/** Kubernetes signs for no less. */
const SHORTEST_TTL_MS = 600_000;
/** X.509's limit for a name and for an organisation. */
const LONGEST_NAME = 64;
/** Kubernetes and kubeadm bind roles to these, as to `system:masters` and `kubeadm:cluster-admins`. */
const RESERVED = /^(system|kubeadm):|^kube-apiserver-kubelet-client$/i;

/** Whom the flags ask a kubeconfig for. Without `--for`, it is the administrator's. */
export function readGrant({ for: name, group: groups, ttl }: PersonOptions): Grant | undefined {
  if (name === undefined) {
    if (groups === undefined && ttl === undefined) return undefined;
    throw badInput(
      "--group and --ttl need --for. Without it the kubeconfig would be the administrator's.",
      'Add --for NAME.',
    );
  }
  for (const each of [name, ...(groups ?? [])]) checkName(each);
  const ttlMs = ttl ?? DEFAULT_TTL_MS;
  if (ttlMs < SHORTEST_TTL_MS)
    throw badInput('Kubernetes signs no certificate for less than 10m.', 'Give a --ttl of 10m or more.');
  return { name, groups: [...new Set(groups)], ttlMs };
}

function checkName(name: string): void {
  if (name === '' || name !== name.trim() || name.length > LONGEST_NAME || /\p{C}/u.test(name)) {
    throw badInput(
      `${JSON.stringify(name)} cannot name a person or a group.`,
      `Give 1 to ${LONGEST_NAME} printable characters, with no space at either end.`,
    );
  }
  if (RESERVED.test(name)) {
    throw badInput(
      `${name} is reserved for the cluster's own use, and may have rights that you cannot take back.`,
      'Choose another name, and bind a role to that.',
    );
  }
}

/** When the credential ends, what it may do, and how to change that. */
export function describeGrant({ name, groups, ttlMs, expires, roles }: Grant & Credential, now: number): string {
  const leftMs = expires.getTime() - now;
  const isCut = leftMs < ttlMs - SHORTEST_TTL_MS;
  const subject = groups[0] === undefined ? `--user=${name}` : `--group=${groups[0]}`;
  const bind = (kind: string, role: string, ...more: string[]): string =>
    formatWords([
      'kubectl',
      'create',
      kind,
      `${slugOf(groups[0] ?? name)}-${role}`,
      `--clusterrole=${role}`,
      subject,
      ...more,
    ]);
  return [
    `This kubeconfig is for ${name}${groups.length > 0 ? `, in ${formatList(groups)}` : ''}. ` +
      `It expires at ${expires.toISOString().replace('.000', '')}, and cannot be revoked before then.`,
    ...(isCut ? [`That is in ${formatDuration(leftMs)}: the cluster's signer or its CA allows no longer.`] : []),
    roles.length === 0
      ? 'It has no rights of its own. As the administrator, grant some:'
      : `It has the roles that are bound already: ${formatList(roles, 8)}. As the administrator, grant more:`,
    `  to read the cluster:      ${bind('clusterrolebinding', 'view')}`,
    `  to change one namespace:  ${bind('rolebinding', 'edit', '--namespace=NAMESPACE')}`,
  ].join('\n');
}

function slugOf(name: string): string {
  return (
    name
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join('-') ?? 'person'
  );
}

function badInput(message: string, next: string): OperatorError {
  return new OperatorError({ code: 'bad-input', message, next });
}
