import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { type Addon, OWNER_LABEL } from '../model/addon.js';
import { OperatorError } from '../model/problem.js';
import type { Named } from '../model/workload.js';
import { hideValues } from '../util/hide-values.js';
import type { Log, Runner } from './exec/runner.js';
import { script } from './exec/script.js';
import type { Uploads } from './uploads.js';

/** Helm's own time limit is for each hook, so the job must be allowed more. */
export const helmJobMs = (timeoutMs: number): number => 2 * timeoutMs + 60_000;

interface HelmOptions {
  readonly timeoutMs: number;
  readonly log: Log;
}

/** One version of Helm on a master. It runs as a job, so a lost connection does not leave a release half changed. */
export class Helm {
  constructor(
    private readonly runner: Runner,
    private readonly uploads: Uploads,
    private readonly version: string,
  ) {}

  async isInstalled(): Promise<boolean> {
    const check = script(['helm'], { version: this.version }, '! has_helm || echo yes');
    return (await this.runner.run('Looking for Helm', check)).trim() === 'yes';
  }

  async install(program: Buffer): Promise<void> {
    const sha256 = createHash('sha256').update(program).digest('hex');
    await this.uploads.put('helm', sha256, { bytes: program.length, content: Readable.from([program]) });
    await this.runner.run('Installing Helm', script(['helm'], { version: this.version }, 'keep_helm'));
  }

  /** Installs or upgrades a release. It waits for the chart's hooks, and not for its workloads. */
  deploy(addon: Addon, chart: Buffer, options: HelmOptions & { readonly isUpgrade: boolean }): Promise<void> {
    const { name, values = {} } = addon;
    // A first install is not forced, because that would also overwrite somebody else's CRDs with the chart's.
    const verb = options.isUpgrade ? ['upgrade', '--reset-values', '--force-conflicts'] : ['install'];
    const words = [...verb, name, 'chart.tgz', '--values', 'values.yaml', '--labels', `${OWNER_LABEL}=${name}`];
    return this.run(addon, words, options, { chart, values });
  }

  uninstall(release: Named, options: HelmOptions): Promise<void> {
    return this.run(release, ['uninstall', release.name, '--ignore-not-found'], options);
  }

  private async run(
    { name, namespace }: Named,
    words: readonly string[],
    { timeoutMs, log }: HelmOptions,
    { chart, values = {} }: { readonly chart?: Buffer; readonly values?: object } = {},
  ): Promise<void> {
    const variables = {
      version: this.version,
      arguments: [...words, '--namespace', namespace, '--timeout', `${timeoutMs}ms`],
      chart: chart?.toString('base64') ?? '',
      values: JSON.stringify(values),
    };
    const body = script(['helm'], variables, 'run_helm');
    try {
      await this.runner.job(`Helm's ${words[0]} of ${name}`, body, helmJobMs(timeoutMs), (text) =>
        log(hideValues(text, values)),
      );
    } catch (error) {
      if (!(error instanceof OperatorError) || error.problem.code !== 'command-failed') throw error;
      // Helm and the API server quote the values that they reject.
      const [heading, ...lines] = error.message.split('\n');
      const message = `${heading}\n${hideValues(lines.join('\n'), values)}`;
      throw new OperatorError({
        code: 'addon-failed',
        message,
        next: 'Fix the cause, and run the same command again.',
      });
    }
  }
}
