import pLimit from 'p-limit';
import { OperatorError, messageOf } from '../model/problem.js';
import type { HostRecord } from '../model/record.js';
import type { RunResult, Shell } from '../model/shell.js';
import type { Exit } from './exit.js';
import { addressesOf } from './hosts.js';
import type { Invocation } from './invocation.js';
import { subjectOnRecord } from './subject.js';
import { withWorkspace } from './workspace.js';

const TIMEOUT_MS = 300_000;

/** For `exec` and `scp`: does the same on every chosen member, and reports on each as it ends. */
export async function onEachHost(
  invocation: Invocation,
  work: (shell: Shell, timeoutMs: number) => Promise<RunResult>,
): Promise<Exit> {
  return withWorkspace(
    invocation,
    await subjectOnRecord(invocation),
    { intent: 'look' },
    async ({ known, session, options, terminal }) => {
      const rolesOf = new Map(known.desired.hosts.map(({ address, roles }) => [address, roles]));
      const named = options.ips && addressesOf(options.ips, known);
      const chosen = [...known.record.hosts.values()].filter(({ address, role, phase }) => {
        if (named) return named.includes(address);
        return (
          phase !== 'tombstone' &&
          (options.roles?.some((each) => [role, ...(rolesOf.get(address) ?? [])].includes(each)) ?? true)
        );
      });
      if (chosen.length === 0)
        throw new OperatorError({
          code: 'unknown-host',
          message: 'No member matches.',
          next: 'See them with: muster status',
        });

      const visit = async ({ address, name }: HostRecord): Promise<number> => {
        const result = await session.world
          .reach(session.targets.of(address))
          .then(({ shell }) => work(shell, options.timeout ?? TIMEOUT_MS))
          .catch((error: unknown) => ({ code: 255, stdout: '', stderr: messageOf(error) }));
        terminal.show({ event: 'result', host: address, name, ...result }, (shown, paint) => {
          const lines = `${shown.stdout}${shown.stderr}`
            .trimEnd()
            .split('\n')
            .filter((line, at) => line !== '' || at > 0);
          const verdict =
            shown.code === 0 ? (lines.length > 0 ? [] : ['done']) : [paint.red(`failed, with exit code ${shown.code}`)];
          return [...lines, ...verdict].map((line) => `${paint.bold(shown.name)} | ${line}`).join('\n');
        });
        return result.code;
      };
      const inTurn = pLimit(session.parallel);
      const codes = await Promise.all(chosen.map((host) => inTurn(visit, host)));
      return codes.every((code) => code === 0) ? 'done' : 'failed';
    },
  );
}
