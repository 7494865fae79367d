import { HOST_STAGES } from '../model/ca-rotation.js';
import { traitsOf } from '../model/step-traits.js';
import type { Plan, Step, StepOf } from '../model/step.js';
import type { Impact } from '../model/workload.js';
import { isSameJson } from '../util/equal.js';
import { groupBy } from '../util/group.js';
import { formatList, pluralise } from '../util/words.js';
import { widest, wrapHanging } from './layout.js';
import { renderBlocked, renderWarning } from './problems.js';
import type { Paint } from './terminal.js';

type Sign = '+' | '-' | '±' | '~';

/** One line of a plan: a step, or the steps that do the same to many hosts. */
type Row = [Step, ...Step[]];

/** The rows under one heading: a host's, or only balancers. */
type Section = [Row, ...Row[]];

interface Layout {
  readonly cluster: string;
  readonly paint: Paint;
  readonly width: number;
  readonly idWidth: number;
  readonly kindWidth: number;
}

/** These name a host too, because every step does. */
const WHOLE_CLUSTER: readonly Step['kind'][] = [
  'dissolve',
  'etcd-compact',
  'etcd-clear-alarm',
  'store-endpoint',
  'finish-endpoint',
  'create-ca',
  'publish-ca',
  'restart-pods',
  'end-rotation',
];

/** A plan reads from top to bottom, in the order of its numbers. */
export function renderPlan(plan: Plan, paint: Paint, width: number): string {
  const isIdle = plan.steps.length + plan.blocked.length === 0;
  const changes = [
    // The file is edited before the first step.
    ...(plan.fileEdit ? [wrapHanging(`${paint.cyan('~ the Clusterfile')}  `, plan.fileEdit, width)] : []),
    ...renderSteps(plan, paint, width),
  ];
  return [
    paint.bold(`cluster ${plan.cluster}`) + ` · ${plan.summary}`,
    isIdle ? 'Nothing to do.' : changes.join('\n'),
    plan.warnings.map((text) => renderWarning(text, paint, width)).join('\n'),
    renderBlocked(plan.blocked, paint, width),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function renderSteps({ cluster, steps }: Plan, paint: Paint, width: number): string[] {
  const rows = splitIntoRows(withDirectDependencies(steps));
  const layout = {
    cluster,
    paint,
    width,
    idWidth: widest(rows.map(formatIds)),
    kindWidth: widest(steps.map(({ kind }) => kind)),
  };
  const byHost = groupBy(
    steps.filter((step) => !isBalancer(step)),
    subjectOf,
  );
  return splitIntoSections(rows).flatMap((section) => {
    const [[first]] = section;
    const heading = isBalancer(first)
      ? paint.cyan("~ the workers' API balancers")
      : renderHeading(section, byHost.get(subjectOf(first)) ?? [], layout);
    return [heading, ...renderRows(section, layout)];
  });
}

/** If 3 waits for 1 and 2, and 2 waits for 1, it is enough to say that 3 waits for 2. */
function withDirectDependencies(steps: readonly Step[]): Step[] {
  const waitsFor = new Map(steps.map(({ id, after }) => [id, after]));
  return steps.map((step) => {
    const indirect = new Set(step.after.flatMap((id) => waitsFor.get(id) ?? []));
    return { ...step, after: step.after.filter((id) => !indirect.has(id)) };
  });
}

function splitIntoRows(steps: readonly Step[]): Row[] {
  const rows: Row[] = [];
  for (const step of steps) {
    const row = rows.at(-1);
    if (row && isSameWork(row[0], step)) row.push(step);
    else rows.push([step]);
  }
  return rows;
}

function isSameWork(first: Step, step: Step): boolean {
  if (isBalancer(first) && isBalancer(step)) return isSameJson(first.masters, step.masters);
  return isStage(step) && first.kind === step.kind;
}

/** Balancers that change in the middle of a host's steps, as when a master is removed, stay under that host. */
function splitIntoSections(rows: readonly Row[]): Section[] {
  const sections: Section[] = [];
  for (const row of rows) {
    const [step] = row;
    const [before, last] = [sections.at(-2), sections.at(-1)];
    const isOnSameHost = (section: Section): boolean =>
      !isBalancer(section[0][0]) && subjectOf(section[0][0]) === subjectOf(step);
    if (last && (isBalancer(step) ? isBalancer(last[0][0]) : isOnSameHost(last))) last.push(row);
    else if (before && last && isBalancer(last[0][0]) && isOnSameHost(before))
      before.push(...sections.splice(-1).flat(), row);
    else sections.push([row]);
  }
  return sections;
}

/** `onHost` is all of the host's steps, in this section and in any other. */
function renderHeading(section: Section, onHost: readonly Step[], { cluster, paint, width }: Layout): string {
  const [[first]] = section;
  const sign = signOf(onHost);
  const colour = { '+': paint.green, '-': paint.red, '±': paint.yellow, '~': paint.cyan }[sign];
  const name = subjectOf(first) === '' ? cluster : first.name;
  const address = name === first.host || subjectOf(first) === '' ? '' : `  ${first.host}`;
  const reasons = new Set(section.flatMap(([step]) => (isBalancer(step) ? [] : step.reason)));
  for (const { id, reason } of onHost) if (id < first.id) reasons.delete(reason);
  return wrapHanging(`${colour(`${sign} ${name}`)}${address}  `, [...reasons].join('; ') || 'continued', width);
}

function renderRows(section: Section, { paint, width, idWidth, kindWidth }: Layout): string[] {
  // Each step follows the one above it, so a step that an earlier row waits for is not named again.
  const implied = new Set(section.flat().map(({ id }) => id));
  return section.flatMap((row) => {
    const [step] = row;
    const others = step.after.filter((id) => !implied.has(id) && row.every(({ after }) => after.includes(id)));
    for (const id of others) implied.add(id);
    const details = [
      isBalancer(step) || isStage(step) ? `on ${formatList(row.map(({ name }) => name))}: ${step.detail}` : step.detail,
      others.length > 0 ? `after ${formatList(others.map(String), 3)}` : '',
      step.pointOfNoReturn ? paint.yellow('point of no return') : '',
    ];
    const impact = 'impact' in step && step.impact ? describeImpact(step.impact, step.kind === 'drain') : [];
    const lead = `    ${formatIds(row).padStart(idWidth)} ${step.kind.padEnd(kindWidth)}  `;
    return [
      wrapHanging(lead, details.filter(Boolean).join('; '), width),
      ...[...(step.notes ?? []), ...impact].map((note) => wrapHanging(`${' '.repeat(idWidth + 7)}· `, note, width)),
    ];
  });
}

function subjectOf(step: Step): string {
  return WHOLE_CLUSTER.includes(step.kind) || isStage(step) ? '' : step.host;
}

/** Every host takes each stage of a CA rotation, so its plan is read by stage and not by host. */
function isStage({ kind }: Step): boolean {
  return HOST_STAGES.some((stage) => stage === kind);
}

function isBalancer(step: Step): step is StepOf<'balancer'> {
  return step.kind === 'balancer';
}

function formatIds(row: Row): string {
  return row.length > 1 ? `${row[0].id}-${row.at(-1)?.id}` : String(row[0].id);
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
