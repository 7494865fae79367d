import { stripVTControlCharacters } from 'node:util';
import { redact } from './exec/redact.js';

const FATAL =
  /^(Error:|error:|panic:|F\d{4} )|"command failed"|"Failed to (start|run) |"level":"(fatal|panic)"|level=fatal|^containerd: /;
const ERROR = /^E\d{4} |"level":"error"|level=error/;
const INFO = /^I\d{4} |"level":"info"|level=info/;
const KLOG_HEADER = /^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] /;
const MAX_LINES = 4;
const MAX_CHARACTERS = 500;

/** What a program's log gives as the reason that it stopped, or else its last error, or else a last line that may be one. */
export function findLastError(log: string): string {
  const lines = redact(stripVTControlCharacters(log))
    .split('\n')
    .filter((line) => line.trim() !== '');
  const start = [FATAL, ERROR].map((kind) => lines.findLastIndex((line) => kind.test(line))).find((at) => at >= 0);
  if (start === undefined && INFO.test(lines.at(-1) ?? '')) return '';
  const [first = '', ...later] = lines.slice(start ?? -1).slice(0, MAX_LINES);
  // An error of several lines goes on after a tab.
  const end = later.findIndex((line) => !line.startsWith('\t'));
  return [fromJson(first) ?? first.replace(KLOG_HEADER, ''), ...later.slice(0, end < 0 ? undefined : end)]
    .map((line) =>
      line
        .replace(/\p{Cc}/gu, ' ')
        .trim()
        .slice(0, MAX_CHARACTERS),
    )
    .join('\n');
}

/** etcd logs in JSON, with a stack trace that is longer than the message. */
function fromJson(line: string): string | undefined {
  const fields = ['msg', 'error'].flatMap(
    (key) => new RegExp(`^\\{.*?"${key}":"((?:[^"\\\\]|\\\\.)*)"`).exec(line)?.[1] ?? [],
  );
  return fields.join(': ') || undefined;
}
