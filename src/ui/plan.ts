import { traitsOf } from '../model/step-traits.js';
import type { Blocked, Plan, Step } from '../model/step.js';
import type { Impact } from '../model/workload.js';
import { groupBy } from '../util/group.js';
import { formatList, pluralise } from '../util/words.js';
import { renderProblem, widest, wrapHanging } from './layout.js';
import type { Paint } from './terminal.js';

type Sign = '+' | '-' | '±' | '~';
type Row = (ids: string, kind: Step['kind'], notes: readonly string[]) => string;

/** Each host's steps stand together. Their numbers give the order. */
export function renderPlan(plan: Plan, paint: Paint, width: number): string {
  const isBalancer = ({ kind }: Step): boolean => kind === 'balancer';
  const onHosts = plan.steps.filter((step) => !isBalancer(step));
  const groups = [...groupBy(onHosts, (step) => `${step.host} ${step.reason}`).values()];
  const waves = [...groupBy(plan.steps.filter(isBalancer), ({ detail }) => detail).values()];
  const idWidth = widest([String(plan.steps.length), ...waves.map(idsOf)]);
  const kindWidth = widest(plan.steps.map(({ kind }) => kind));
  const row: Row = (ids, kind, notes) =>
    wrapHanging(`    ${ids.padStart(idWidth)} ${kind.padEnd(kindWidth)}  `, notes.filter(Boolean).join('; '), width);
  const changes = [
    ...groups.flatMap((steps) => renderHost(steps, row, idWidth, paint, width)),
    ...renderBalancers(waves, row, paint),
    ...(plan.fileEdit ? [wrapHanging(`${paint.cyan('~ the Clusterfile')}  `, plan.fileEdit, width)] : []),
  ].join('\n');
  const isIdle = plan.steps.length + plan.blocked.length === 0;
  return [
    paint.bold(`cluster ${plan.cluster}`) + ` · ${plan.summary}`,
    isIdle ? 'Nothing to do.' : changes,
    plan.warnings.map((text) => wrapHanging(`${paint.yellow('!')} `, text, width)).join('\n'),
    renderBlocked(plan.blocked, paint, width),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Hosts with the same problem stand together, and so do the problems of one host. */
export function renderBlocked(blocked: readonly Blocked[], paint: Paint, width: number): string {
  const causes = groupBy(blocked, ({ message }) => message).values();
  return [...groupBy(causes, (same) => formatList(same.map(({ host }) => host)))]
    .flatMap(([hosts, problems]) => [
      paint.red(`✗ ${hosts}  blocked`),
      ...problems.flatMap(([problem]) => (problem ? renderProblem('    ', problem, paint, width) : [])),
    ])
    .join('\n');
}

function renderHost(steps: readonly Step[], row: Row, idWidth: number, paint: Paint, width: number): string[] {
  const [first] = steps;
  if (!first) return [];
  const sign = signOf(steps);
  const colour = { '+': paint.green, '-': paint.red, '±': paint.yellow, '~': paint.cyan }[sign];
  // Each step follows the one above it, so what that one waited for goes without saying.
  const implied = new Set(steps.map(({ id }) => id));
  const rows = steps.flatMap((step) => {
    const others = step.after.filter((id) => !implied.has(id));
    for (const id of others) implied.add(id);
    const notes = [
      step.detail,
      others.length > 0 ? `after ${formatList(others.map(String), 3)}` : '',
      step.pointOfNoReturn ? paint.yellow('point of no return') : '',
    ];
    const impact = 'impact' in step && step.impact ? describeImpact(step.impact, step.kind === 'drain') : [];
    return [
      row(String(step.id), step.kind, notes),
      ...[...(step.notes ?? []), ...impact].map((line) => wrapHanging(`${' '.repeat(idWidth + 7)}· `, line, width)),
    ];
  });
  const address = first.name === first.host || first.kind === 'dissolve' ? '' : `  ${first.host}`;
  return [wrapHanging(`${colour(`${sign} ${first.name}`)}${address}  `, first.reason, width), ...rows];
}

/** A wave is the steps that give many workers the same list of masters. */
function renderBalancers(waves: readonly Step[][], row: Row, paint: Paint): string[] {
  const rows = waves.map((wave) =>
    row(idsOf(wave), 'balancer', [`on ${formatList(wave.map(({ name }) => name))}: ${wave[0]?.detail}`]),
  );
  return rows.length > 0 ? [paint.cyan("~ the workers' API balancers"), ...rows] : [];
}

function idsOf(wave: readonly Step[]): string {
  return wave.length > 2 ? `${wave[0]?.id}…${wave.at(-1)?.id}` : wave.map(({ id }) => id).join(',');
}

function describeImpact(impact: Impact, isEvicted: boolean): string[] {
  const budgets = (isEvicted ? impact.budgets : []).map(({ name, allowed, pods }) =>
    allowed === 0
      ? `budget ${name} blocks ${formatList(pods)}: it allows no eviction now`
      : `budget ${name} allows ${allowed} at a time`,
  );
  const unplaceable = [...groupBy(impact.unplaceable, ({ why }) => why)].map(
    ([why, pods]) =>
      `${pods.length === 1 ? 'fits' : 'fit'} nowhere else (${why}): ${formatList(pods.map(({ pod }) => pod))}`,
  );
  const listed = (what: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`${what}: ${formatList(items, 8)}`] : [];
  return [
    ...listed(`${pluralise(impact.moving.length, 'pod')} to move`, impact.moving),
    ...budgets,
    ...listed('lost, with no controller', impact.unmanaged),
    ...listed(
      'local data lost',
      impact.localData.map(({ holder, what }) => `${what} of ${holder}`),
    ),
    ...unplaceable,
  ];
}

function signOf(steps: readonly Step[]): Sign {
  const changes = new Set(steps.map((step) => traitsOf(step).membership));
  if (changes.has('leaves')) return changes.has('joins') ? '±' : '-';
  return changes.has('joins') ? '+' : '~';
}
