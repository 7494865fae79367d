import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { Scoreboard } from './scoreboard.js';

export interface Suite {
  readonly rounds: number;
  readonly needsLab: boolean;
  run(board: Scoreboard, rounds: number): Promise<void>;
}

export const MEMORY_LIMIT_MB = 300;
/** Ten times the hosts, and a fifth more for what differs between two runs. */
export const LINEAR = 12;

export async function seconds(work: () => PromiseLike<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** The time that all processes of this machine, the lab's among them, have used so far. */
export function machineCpuSeconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0) / 1000;
}

/** Runs both, one after the other. They take turns at going first, so that neither always finds the machine warmer. */
export async function inTurn<Result>(
  round: number,
  measured: () => Promise<Result>,
  floor: () => Promise<Result>,
): Promise<[Result, Result]> {
  if (round % 2 === 0) return [await measured(), await floor()];
  const first = await floor();
  return [await measured(), first];
}

/** Gives the variables that make a Node process report its peaks as it ends, and the way to read them. */
export function gaugeIn(folder: string) {
  const report = join(folder, 'peaks.json');
  return {
    env: { NODE_OPTIONS: `--import=${new URL('peaks.mjs', import.meta.url)}`, PEAKS_FILE: report },
    read: (): { megabytes: number; openFiles: number; cpuSeconds: number } => JSON.parse(readFileSync(report, 'utf8')),
  };
}

export const range = (first: number, length: number) => Array.from({ length }, (_, index) => first + index);
