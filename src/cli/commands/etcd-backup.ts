import { existsSync } from 'node:fs';
import { takeBackup } from '../../apply/backup.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { readBackup, writeBackup } from '../../state/backup.js';
import type { Action } from '../invocation.js';
import { subjectOnRecord } from '../subject.js';
import { withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) =>
  withWorkspace(
    invocation,
    await subjectOnRecord(invocation),
    { intent: 'look' },
    async ({ session, folder, options, terminal }) => {
      const seal = options.seal ? await folder.findSeal() : undefined;
      if (options.seal && !seal) {
        throw new OperatorError({
          code: 'no-state-key',
          message: 'There is no state key to seal it with.',
          next: 'Set MUSTER_STATE_KEY.',
        });
      }
      const source = await takeBackup(session.world, session.store.record);
      const { cluster, takenAt, version } = source.header;
      const path = options.output ?? `${cluster}-${takenAt.replace(/[:]|\.\d+/g, '')}.backup`;
      await writeBackup(path, source, seal).catch((error: unknown) => {
        if (error instanceof OperatorError) throw error;
        const next = existsSync(path) ? 'The file that was there is as it was.' : 'Name another place with -o.';
        throw new OperatorError({
          code: 'backup-failed',
          message: `Could not save ${path}: ${messageOf(error)}`,
          next,
        });
      });
      const { hash } = await readBackup(path, seal);
      const care = seal ? 'It opens only with the state key.' : "It holds the CA's key and every Secret, in the clear.";
      terminal.show(
        { path, cluster, takenAt, version, hash, sealed: seal !== undefined },
        (saved) => `Saved and verified ${saved.path}. ${care}`,
      );
      return 'done';
    },
  );
