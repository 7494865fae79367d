import { groupBy } from '../model/group.js';
import type { Blocked, Plan, Step } from '../model/step.js';
import { count, list } from '../model/words.js';
import type { Impact } from '../model/workload.js';
import { hang, renderProblem, widest } from './layout.js';
import type { Paint } from './terminal.js';

type Sign = '+' | '-' | '~';

const JOINS: readonly Step['kind'][] = ['init', 'join'];
const MENDS: readonly Step['kind'][] = ['balancer', 'cancel-removal', 'etcd-recover', 'release-pod'];

/** Each host's steps stand together. Their numbers give the order. */
export function renderPlan(plan: Plan, paint: Paint, width: number): string {
  const groups = [
    ...groupBy(plan.steps, (step) =>
      step.kind === 'balancer' ? '' : `${signOf(step)}${step.host} ${step.reason}`,
    ).values(),
  ];
  const columns = { id: String(plan.steps.length).length, kind: widest(plan.steps.map(({ kind }) => kind)) };
  const changes = groups.map((steps) => renderGroup(steps, columns, paint, width)).join('\n');
  const isIdle = plan.steps.length + plan.blocked.length === 0;
  return [
    paint.bold(`cluster ${plan.cluster}`) + ` · ${plan.summary}`,
    isIdle ? 'Nothing to do.' : changes,
    plan.warnings.map((text) => hang(`${paint.yellow('!')} `, text, width)).join('\n'),
    renderBlocked(plan.blocked, paint, width),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function renderBlocked(blocked: readonly Blocked[], paint: Paint, width: number): string {
  const causes = groupBy(blocked, ({ message }) => message).values();
  return [...causes]
    .flatMap((same) => {
      const heading = paint.red(`✗ ${list(same.map(({ host }) => host))}  blocked`);
      return same.slice(0, 1).map((problem) => `${heading}\n${renderProblem('    ', problem, paint, width)}`);
    })
    .join('\n');
}

function renderGroup(
  steps: readonly Step[],
  columns: { id: number; kind: number },
  paint: Paint,
  width: number,
): string {
  const [first] = steps;
  if (!first) return '';
  const sign = signOf(first);
  const colour = { '+': paint.green, '-': paint.red, '~': paint.cyan }[sign];
  const row = (ids: string, { kind }: Step, notes: readonly string[]): string =>
    hang(`    ${ids.padStart(columns.id)} ${kind.padEnd(columns.kind)}  `, notes.filter(Boolean).join('; '), width);

  if (first.kind === 'balancer') {
    const waves = [...groupBy(steps, ({ detail }) => detail).values()];
    const rows = waves.map((wave) =>
      row(wave.length > 2 ? `${wave[0]?.id}…${wave.at(-1)?.id}` : wave.map(({ id }) => id).join(','), first, [
        `on ${list(wave.map(({ name }) => name))}: ${wave[0]?.detail}`,
      ]),
    );
    return [colour("~ the workers' API balancers"), ...rows].join('\n');
  }

  const own = new Set(steps.map(({ id }) => id));
  const rows = steps.flatMap((step) => {
    const others = step.after.filter((id) => !own.has(id)).map(String);
    const notes = [
      step.detail,
      others.length > 0 ? `after ${list(others, 3)}` : '',
      step.pointOfNoReturn ? paint.yellow('point of no return') : '',
    ];
    const impact = 'impact' in step && step.impact ? describeImpact(step.impact, step.kind === 'drain') : [];
    return [
      row(String(step.id), step, notes),
      ...impact.map((line) => hang(`${' '.repeat(columns.id + 7)}· `, line, width)),
    ];
  });
  const address = first.name === first.host ? '' : `  ${first.host}`;
  return [hang(`${colour(`${sign} ${first.name}`)}${address}  `, first.reason, width), ...rows].join('\n');
}

function describeImpact(impact: Impact, isEvicted: boolean): string[] {
  const budgets = (isEvicted ? impact.budgets : []).map(({ name, allowed, pods }) =>
    allowed === 0
      ? `budget ${name} blocks ${list(pods)}: it allows no eviction now`
      : `budget ${name} allows ${allowed} at a time`,
  );
  const unplaceable = [...groupBy(impact.unplaceable, ({ why }) => why)].map(
    ([why, pods]) => `${pods.length === 1 ? 'fits' : 'fit'} nowhere else (${why}): ${list(pods.map(({ pod }) => pod))}`,
  );
  const listed = (what: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`${what}: ${list(items, 8)}`] : [];
  return [
    ...listed(`${count(impact.moving.length, 'pod')} to move`, impact.moving),
    ...budgets,
    ...listed('lost, with no controller', impact.unmanaged),
    ...listed(
      'local data lost',
      impact.localData.map(({ holder, what }) => `${what} of ${holder}`),
    ),
    ...unplaceable,
  ];
}

function signOf({ kind }: Step): Sign {
  if (JOINS.includes(kind)) return '+';
  return MENDS.includes(kind) ? '~' : '-';
}
