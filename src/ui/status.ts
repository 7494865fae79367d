import { advice, type Text } from '../model/advice.js';
import { majorityOf } from '../model/majority.js';
import type { ActiveRun, HostStatus, Status } from '../model/status.js';
import { formatDuration } from '../util/duration.js';
import { formatList } from '../util/words.js';
import { widest, wrapHanging } from './layout.js';
import { renderFindings, renderWarning } from './problems.js';
import type { Paint } from './terminal.js';

interface Branch {
  readonly title: string;
  readonly leaves: readonly { readonly lead: string; readonly text: string; readonly next?: Text }[];
}

export function renderStatus(status: Status, paint: Paint, width: number): string {
  const { hosts } = status;
  const running = status.running ? [renderActiveRun(status.running, paint, width)] : [];
  if (hosts.length === 0)
    return [`${paint.bold(`cluster ${status.cluster}`)} · no host is on record`, ...running].join('\n');
  const pad = (pick: (host: HostStatus) => string): ((host: HostStatus) => string) => {
    const columns = widest(hosts.map(pick));
    return (host) => pick(host).padEnd(columns);
  };
  const [name, address, state] = [
    pad((host) => (host.name === host.address ? '-' : host.name)),
    pad((host) => host.address),
    pad((host) => host.state),
  ];
  const branch = (title: string, members: readonly HostStatus[]): Branch => ({
    title,
    leaves: members.map((host) => {
      const colour = host.state === 'ready' ? paint.green : isOutside(host) ? paint.dim : paint.red;
      const failure = status.failures.find((each) => each.host === host.address);
      const notes = [...host.notes, ...(failure ? [`failed at ${failure.since}`] : [])];
      const lease =
        host.state === 'not-ready' && host.leaseAgeMs ? [`lease ${formatDuration(host.leaseAgeMs)} old`] : [];
      const lead = `${name(host)}  ${address(host)}  ${colour(state(host))}  `;
      return { lead, text: [...notes, ...lease].join('; '), next: host.next };
    }),
  });

  const inside = hosts.filter((host) => !isOutside(host));
  const branches = [
    ...(status.apiVip ? [vipBranch(status.apiVip, paint)] : []),
    etcdBranch(status, paint),
    ...[
      branch(
        'masters',
        inside.filter(({ role }) => role === 'master'),
      ),
      branch(
        'workers',
        inside.filter(({ role }) => role === 'node'),
      ),
      branch(
        'spares',
        hosts.filter((host) => host.state === 'spare'),
      ),
      branch(
        'removed',
        hosts.filter((host) => isOutside(host) && host.state !== 'spare'),
      ),
    ].filter(({ leaves }) => leaves.length > 0),
  ];
  const health = status.healthy ? paint.green('healthy') : paint.red('not healthy');
  const title = [paint.bold(`cluster ${status.cluster}`), status.version, health].filter(Boolean).join(' · ');
  const tree = [
    title,
    ...running,
    ...branches.map((each, index) => renderBranch(each, index === branches.length - 1, width)),
  ];
  const unshown = status.problems.filter((problem) => problem.state === undefined);
  const warnings = status.warnings.map((text) => renderWarning(text, paint, width));
  return [tree.join('\n'), warnings.join('\n'), renderFindings(unshown, paint, width)].filter(Boolean).join('\n\n');
}

function renderActiveRun({ who, command, since, step }: ActiveRun, paint: Paint, width: number): string {
  const text = `A run is under way: ${who} has been running "${command}" since ${since}${step ? `, and is at step ${step}` : ''}.`;
  return wrapHanging(`${paint.cyan('→')} `, text, width);
}

function isOutside({ state }: HostStatus): boolean {
  return state === 'spare' || state === 'removed-not-wiped' || state === 'returned';
}

function vipBranch({ address, holders }: NonNullable<Status['apiVip']>, paint: Paint): Branch {
  const held = `held by ${holders.length > 0 ? formatList(holders) : 'nobody'}`;
  return { title: `apiVip · ${address}, ${holders.length === 1 ? held : paint.red(held)}`, leaves: [] };
}

function etcdBranch({ etcd: { external, quorum, members } }: Status, paint: Paint): Branch {
  if (external || members.length === 0) return { title: `etcd · ${external ? 'external' : 'unknown'}`, leaves: [] };
  const voters = members.filter(({ learner }) => !learner);
  const healthy = voters.filter((member) => member.healthy).length;
  const spare = healthy - majorityOf(voters.length);
  const unknown = voters.filter((member) => member.unknown).length;
  const tally = `${healthy}/${voters.length} healthy${unknown > 0 ? `, ${unknown} unknown` : ''}`;
  const margin = spare > 0 ? `can lose ${spare}` : paint.yellow('can lose none');
  const names = widest(members.map(({ name }) => name || '(no name)'));
  return {
    title: `etcd · ${quorum ? `${tally}, ${margin}` : paint.red('no quorum')}`,
    leaves: members.map((member) => {
      const health = describeHealth(member, paint);
      const lead = `${(member.name || '(no name)').padEnd(names)}  ${member.id.padEnd(16)}  `;
      return { lead, text: member.leader && member.healthy ? `${health}, leader` : health };
    }),
  };
}

function describeHealth({ learner, healthy, unknown }: Status['etcd']['members'][number], paint: Paint): string {
  if (learner) return paint.yellow('learner');
  if (unknown) return paint.yellow('unknown, no answer in time');
  return healthy ? paint.green('healthy') : paint.red('unhealthy');
}

function renderBranch({ title, leaves }: Branch, isLast: boolean, width: number): string {
  const trunk = isLast ? '   ' : '│  ';
  const rows = leaves.flatMap(({ lead, text, next }, index) => {
    const [fork, stem] = index === leaves.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const advised = next ? [wrapHanging('  ', advice`next: ${next}`, width - 6)] : [];
    const lines = [wrapHanging(lead, text, width - 6), ...advised].join('\n').split('\n');
    return lines.map((line, at) => trunk + (at === 0 ? fork : stem) + line);
  });
  return [`${isLast ? '└─' : '├─'} ${title}`, ...rows].join('\n');
}
