import { formatText, type Text } from '../model/advice.js';
import type { Problem } from '../model/problem.js';
import type { Blocked } from '../model/step.js';
import { groupBy } from '../util/group.js';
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

/** The whole cluster's problems come first. A problem that several hosts share is printed once, under all their names. */
export function renderBlocked(blocked: readonly Blocked[], paint: Paint, width: number): string {
  const sorted = [...blocked.filter((each) => each.wholeCluster), ...blocked.filter((each) => !each.wholeCluster)];
  const distinct = groupBy(sorted, ({ wholeCluster, code, message, next }) =>
    JSON.stringify([wholeCluster, code, message, formatText(next)]),
  );
  return [...groupBy(distinct.values(), (same) => headingOf(same, paint))]
    .flatMap(([heading, problems]) => [
      heading,
      ...problems.flatMap(([problem]) => (problem ? renderProblem(problem, paint, width) : [])),
    ])
    .join('\n');
}

function headingOf(same: readonly Blocked[], paint: Paint): string {
  const [first] = same;
  const names = first?.wholeCluster ? 'the whole cluster' : formatList(same.map(({ name, host }) => name ?? host));
  const address = same.length === 1 && first && !first.wholeCluster && names !== first.host ? `  ${first.host}` : '';
  return paint.red(`✗ ${names}${address}  blocked`);
}
