import { readStatus } from '../../commands/status.js';
import { renderStatus } from '../../ui/status.js';
import type { Action } from '../invocation.js';
import { subjectOnRecord } from '../open/find-cluster.js';
import { withWorkspace } from '../open/open-cluster.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'look' }, async (workspace) => {
    workspace.terminal.show(await readStatus(workspace), renderStatus);
    return 'done';
  });
