import type { DesiredCluster } from '../model/desired.js';
import { filesFor, formatMode, textOf } from '../model/files.js';
import { groupOf } from '../model/group.js';
import type { ClusterRecord } from '../model/record.js';
import type { Plan } from '../model/step.js';
import { groupBy } from '../util/group.js';
import { formatList } from '../util/words.js';
import type { Paint } from './terminal.js';

/** A file that a plan writes. It has its `content`, or says why that is `withheld`. */
export interface ShownFile {
  readonly path: string;
  readonly mode: string;
  readonly hosts: readonly string[];
  readonly content?: string;
  readonly withheld?: 'secret' | 'binary';
}

export function listWrittenFiles({ steps }: Plan, desired: DesiredCluster, record: ClusterRecord): ShownFile[] {
  const writes = steps.flatMap((step) => {
    const joins = step.kind === 'init' || step.kind === 'join';
    const host = joins ? { ...step, address: step.host } : record.hosts.get(step.host);
    const changes = step.kind === 'reconfigure' || step.kind === 'place-files' ? step.files : [];
    return (host ? filesFor(desired.settings, groupOf(desired, host)) : [])
      .filter((file) => joins || changes?.some(({ path }) => path === file.path))
      .map((file) => ({ file, name: step.name }));
  });
  const alike = groupBy(writes, ({ file }) => [file.path, file.sha256, file.mode, file.secret].join());
  return [...alike.values()].flatMap((same) =>
    same.slice(0, 1).map(({ file }): ShownFile => {
      const about = { path: file.path, mode: formatMode(file.mode), hosts: same.map(({ name }) => name) };
      if (file.secret) return { ...about, withheld: 'secret' };
      const content = textOf(file);
      return /[\0\ufffd]/.test(content) ? { ...about, withheld: 'binary' } : { ...about, content };
    }),
  );
}

export function renderFiles(files: readonly ShownFile[], paint: Paint): string[] {
  return files.map(({ path, mode, hosts, content = '', withheld }) => {
    const body = withheld ? `(${withheld}, and not shown)` : content.trimEnd() || '(empty)';
    return `${paint.bold(path)} · mode ${mode} · for ${formatList(hosts)}\n${body.replace(/^/gm, '    ')}`;
  });
}
