import type { PastRun, PastStep } from '../model/event.js';
import { formatDuration } from '../util/duration.js';
import { wrapHanging } from './layout.js';
import { formatStepLabel, outcomeMark } from './progress.js';
import type { Paint } from './terminal.js';

export function renderHistory(runs: readonly PastRun[], withLogs: boolean, paint: Paint, width: number): string {
  if (runs.length === 0) return 'No run is on record.';
  const renderStep = (step: PastStep): string[] => [
    `  ${outcomeMark(step.outcome, paint)} ${formatStepLabel(step)}  ${paint.dim(describeResult(step, 'started, with no result'))}`,
    ...(step.problem ? [wrapHanging('      ', step.problem.message, width)] : []),
    ...(withLogs && step.log !== '' ? [paint.dim(step.log.trimEnd().replace(/^/gm, '      | '))] : []),
  ];
  const renderRun = (run: PastRun): string => {
    const when = run.startedAt.replace('T', ' ').replace(/\.\d+Z/, ' UTC');
    const heading = `${paint.bold(when)}  ${run.who}  ${run.command}  ${describeResult(run, 'killed, or still running')}`;
    return [heading, ...run.steps.flatMap(renderStep)].join('\n');
  };
  return runs.map(renderRun).join('\n\n');
}

function describeResult({ outcome, durationMs = 0 }: PastRun | PastStep, unfinished: string): string {
  if (outcome === undefined) return unfinished;
  return outcome === 'skipped' ? 'not run' : `${outcome}, ${formatDuration(durationMs)}`;
}
