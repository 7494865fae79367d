import { formatText, type Text } from '../model/advice.js';
import type { Problem } from '../model/problem.js';
import type { Finding } from '../model/status.js';
import type { Blocked } from '../model/step.js';
import { groupBy, sortBy } from '../util/group.js';
import { formatList } from '../util/words.js';
import { wrapHanging } from './layout.js';
import type { Paint } from './terminal.js';

const INDENT = '    ';

export function renderWarning(text: Text, paint: Paint, width: number): string {
  return wrapHanging(`${paint.yellow('!')} `, text, width);
}

/** What is wrong, and under it what to do. It is indented, to stand under a heading or a step. */
export function renderProblem({ message, next }: Problem, paint: Paint, width: number): string {
  return [wrapHanging(INDENT, message, width), paint.bold(wrapHanging(INDENT, next, width))].join('\n');
}

/** The whole cluster's problems come first. */
export function renderBlocked(blocked: readonly Blocked[], paint: Paint, width: number): string {
  return renderFindings(
    sortBy(blocked, ({ wholeCluster }) => (wholeCluster ? 0 : 1)),
    paint,
    width,
    'blocked',
  );
}

/** A problem that several hosts share is printed once, under all their names. */
export function renderFindings(findings: readonly Finding[], paint: Paint, width: number, label = ''): string {
  const distinct = groupBy(findings, ({ wholeCluster, code, message, next }) =>
    JSON.stringify([wholeCluster, code, message, formatText(next)]),
  );
  return [...groupBy(distinct.values(), (same) => paint.red(`✗ ${headingOf(same)}  ${label}`.trimEnd()))]
    .flatMap(([heading, problems]) => [
      heading,
      ...problems.flatMap(([problem]) => (problem ? renderProblem(problem, paint, width) : [])),
    ])
    .join('\n');
}

function headingOf(same: readonly Finding[]): string {
  const [first] = same;
  const names = first?.wholeCluster
    ? 'the whole cluster'
    : formatList(same.map(({ name, host }) => name ?? host ?? ''));
  const address = same.length === 1 && first && !first.wholeCluster && names !== first.host ? `  ${first.host}` : '';
  return names + address;
}
