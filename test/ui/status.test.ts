import { expect, it } from 'vitest';
import { advice, muster } from '../../src/model/advice.js';
import type { Status } from '../../src/model/status.js';
import { renderStatus } from '../../src/ui/status.js';
import { PLAIN } from '../../src/ui/terminal.js';

it('puts advice under its host, and never breaks the command', () => {
  const next = advice`${muster('node remove', '192.0.2.21', '--force')}, or to undo: ${muster('abort')}`;
  const status: Status = {
    cluster: 'prod',
    healthy: false,
    etcd: { quorum: true, external: true, members: [] },
    hosts: [{ address: '192.0.2.21', name: 'w1', role: 'node', state: 'removing', managed: true, notes: [], next }],
    failures: [],
    problems: [],
    warnings: [],
  };
  expect(renderStatus(status, PLAIN, 60).split('\n').slice(3)).toEqual([
    '   └─ w1  192.0.2.21  removing',
    '        next: muster node remove 192.0.2.21 --force, or to',
    '        undo: muster abort',
  ]);
});
