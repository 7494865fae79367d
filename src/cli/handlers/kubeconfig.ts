import writeFileAtomic from 'write-file-atomic';
import { stringify } from 'yaml';
import type { CommandContext } from '../../commands/context.js';
import { issueCredential } from '../../commands/issue-credential.js';
import { operatorKubeconfig } from '../../kube/kubeconfig.js';
import { advice, muster } from '../../model/advice.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { controlPlaneTiers } from '../../observe/clients.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { cannotWrite } from '../interact/write-error.js';
import { describeGrant, type Grant } from './person.js';

export async function printKubeconfig(
  context: CommandContext,
  { options, terminal }: Invocation<{ readonly user?: string; readonly output?: string }>,
  grant?: Grant,
): Promise<Exit> {
  const { record } = context.cluster;
  if (!record.identity) {
    throw new OperatorError({
      code: 'no-cluster',
      message: `${record.name} has not been created.`,
      next: advice`Run: ${muster('apply')}`,
    });
  }
  if (options.user !== undefined && !grant) {
    terminal.warn(
      advice`--user names the SSH login. This kubeconfig is the administrator's, with full access, and is not for ${options.user}. To make one for a person, run: ${muster('kubeconfig', '--for', 'NAME')}`,
    );
  }
  const { clients } = context.session;
  const credential = grant && { ...grant, ...(await issueCredential(clients, grant, grant.ttlMs)) };
  const { kubeconfig, master } = await findAccess(context);
  const config = operatorKubeconfig(
    kubeconfig,
    record.name,
    record.identity,
    master.address,
    record.apiVip,
    credential,
  );
  if (options.output === undefined) {
    terminal.show(config, (safe) => stringify(safe, { lineWidth: 0 }).trimEnd());
  } else {
    await writeFileAtomic(options.output, stringify(config, { lineWidth: 0 }), { mode: 0o600 }).catch(
      cannotWrite(options.output, '-o'),
    );
    terminal.say(`Wrote ${options.output}.`);
  }
  if (credential) terminal.warn(describeGrant(credential, clients.clock.now()));
  return 'done';
}

async function findAccess({
  session,
  cluster: { record },
  operator,
}: CommandContext): Promise<{ kubeconfig: string; master: { address: string } }> {
  try {
    return await session.clients.kube.access();
  } catch (error) {
    const [master] = controlPlaneTiers(record).flat();
    if (record.kubeconfig === undefined || !master) throw error;
    operator.warn(`This is the kubeconfig on record, which may be out of date. ${messageOf(error)}`);
    return { kubeconfig: record.kubeconfig, master };
  }
}
