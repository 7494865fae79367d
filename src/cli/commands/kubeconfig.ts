import writeFileAtomic from 'write-file-atomic';
import { stringify } from 'yaml';
import { operatorKubeconfig } from '../../kube/kubeconfig.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { controlPlaneTiers } from '../../observe/clients.js';
import { cannotWrite } from '../interact/write-error.js';
import type { Action } from '../invocation.js';
import { subjectOnRecord } from '../open/find-cluster.js';
import { withWorkspace, type Workspace } from '../open/open-cluster.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'look' }, async (workspace) => {
    const {
      known: { record },
      options,
      terminal,
    } = workspace;
    if (!record.identity) {
      throw new OperatorError({
        code: 'no-cluster',
        message: `${record.name} has not been created.`,
        next: 'Run: muster apply',
      });
    }
    if (options.user !== undefined) {
      terminal.warn(
        `--user names the SSH login. This kubeconfig is the administrator's, with full access, and is not for ${options.user}. ` +
          'To make one for a user, run on a master: kubeadm kubeconfig user --client-name NAME',
      );
    }
    const { kubeconfig, master } = await findAccess(workspace);
    const config = operatorKubeconfig(kubeconfig, record.name, record.identity, master.address);
    if (options.output === undefined) {
      terminal.show(config, (safe) => stringify(safe, { lineWidth: 0 }).trimEnd());
    } else {
      await writeFileAtomic(options.output, stringify(config, { lineWidth: 0 }), { mode: 0o600 }).catch(
        cannotWrite(options.output, '-o'),
      );
      terminal.say(`Wrote ${options.output}.`);
    }
    return 'done';
  });

async function findAccess({
  session,
  known: { record },
  terminal,
}: Workspace): Promise<{ kubeconfig: string; master: { address: string } }> {
  try {
    return await session.world.kube.access();
  } catch (error) {
    const [master] = controlPlaneTiers(record).flat();
    if (record.kubeconfig === undefined || !master) throw error;
    terminal.warn(`This is the kubeconfig on record, which may be out of date. ${messageOf(error)}`);
    return { kubeconfig: record.kubeconfig, master };
  }
}
