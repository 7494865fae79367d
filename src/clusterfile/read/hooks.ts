import { existsSync, readFileSync, statSync } from 'node:fs';
import { messageOf } from '../../model/problem.js';
import { HOOK_POINTS, type HookSettings } from '../../model/settings.js';
import { formatList } from '../../util/words.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { choice, list, located, type Located, type Read, record, text } from '../yaml/shape.js';
import { child, isBlank } from '../yaml/tree.js';
import { duration } from './duration.js';
import { resolvePath } from './login.js';

const ROLES = ['master', 'node'] as const;
const LONGEST_TIMEOUT_MS = 86_400_000;
const LARGEST_SCRIPT_BYTES = 256 * 1024;

const hookShape = located(
  record(
    { on: choice(HOOK_POINTS), roles: list(choice(ROLES)), run: located(text), timeout: located(duration) },
    { unknownKeys: 'error', synonyms: { when: 'on', command: 'run', script: 'run', role: 'roles' } },
  ),
);

export const hooksShape = list(hookShape);

export function readHooks(hooks: readonly Read<typeof hookShape>[], report: Diagnostics): HookSettings[] {
  return hooks.flatMap((hook) => readHook(hook, report) ?? []);
}

function readHook(hook: Read<typeof hookShape>, report: Diagnostics): HookSettings | undefined {
  const { on, roles = ROLES, run, timeout } = hook.value;
  const written = (key: string): boolean => {
    const value = child(hook.tree, key);
    return value !== undefined && !isBlank(value);
  };
  if (!written('on')) report.error(hook, `A hook needs "on", which is one of ${formatList(HOOK_POINTS)}.`);
  if (!written('run')) report.error(hook, 'A hook needs "run": a script, such as ./prepare.sh, or a command.');
  const listed = child(hook.tree, 'roles');
  if (listed?.type === 'list' && listed.items.length === 0)
    report.error(hook, 'With no roles this hook would never run. Leave "roles" out to run it on every host.');
  if (timeout && timeout.value > LONGEST_TIMEOUT_MS) report.error(timeout, "A hook's timeout is at most 24h.");
  const source = run && readRun(run, report);
  return on && source && { on, roles, ...source, ...(timeout && { timeoutMs: timeout.value }) };
}

/** A path that starts with `./`, `../` or `~/` is a script on this machine. Anything else is a command for the host. */
function readRun(run: Located<string>, report: Diagnostics): Pick<HookSettings, 'file' | 'script'> | undefined {
  const written = run.value.trim();
  const path = resolvePath(written, report.file);
  if (!/^(\.\.?|~)\/[^\n]*$/.test(written)) {
    if (!/^[\w.-][\w./-]*[./][\w-]+$/.test(written) || !existsSync(path)) return { script: run.value };
    return report.error(run, `The host has no ${written}. To send it the script of that name, write ./${written}.`);
  }
  if (/\s/.test(written) && !existsSync(path))
    return report.error(run, "No such script can be read. A script takes no arguments, but it gets the host's env.");
  try {
    return { file: written, script: readScript(path) };
  } catch (error) {
    return report.error(run, `The script ${path} cannot be used: ${messageOf(error)}`);
  }
}

function readScript(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(stats ? 'it is not a file.' : 'there is no such file.');
  if (stats.size > LARGEST_SCRIPT_BYTES) throw new Error(`it is larger than ${LARGEST_SCRIPT_BYTES / 1024} KiB.`);
  const script = readFileSync(path, 'utf8');
  if (/[\0\ufffd]/.test(script)) throw new Error('it is not text in UTF-8.');
  if (script.includes('\r\n')) throw new Error("it has Windows's line endings, which a shell would misread.");
  return script.replace(/^\ufeff/, '');
}
