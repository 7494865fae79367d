import { withoutHosts } from '../../clusterfile/edit.js';
import { parseEndpoint } from '../../model/address.js';
import { peerAddresses } from '../../model/live.js';
import { OperatorError } from '../../model/problem.js';
import { list } from '../../model/words.js';
import { planChanges } from '../../plan/plan.js';
import { planMemberRemoval } from '../../plan/remove-member.js';
import { callRoll } from '../../plan/roll-call.js';
import type { Exit } from '../exit.js';
import { findAddress, unknownHost } from '../hosts.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord, type Known } from '../subject.js';
import { withdraw, without } from '../withdraw.js';
import { look, withWorkspace, type Workspace } from '../workspace.js';

export const run: Action = async (invocation) => {
  const named = (known: Known): string[] => invocation.args.flatMap((host) => findAddress(host, known) ?? []);
  const opening = { intent: 'change', desire: (known: Known) => without(known.desired, named(known)) } as const;
  return withWorkspace(invocation, await subjectOnRecord(invocation), opening, (workspace) => {
    const { record } = workspace.known;
    const isOurs = (address: string): boolean =>
      record.hosts.has(address) || Boolean(record.withdrawn?.some((each) => each.address === address));
    const addresses = named(workspace.known).filter(isOurs);
    return addresses.length === invocation.args.length
      ? removeHosts(workspace, [...new Set(addresses)])
      : removeOrphans(workspace);
  });
};

async function removeHosts(workspace: Workspace, addresses: readonly string[]): Promise<Exit> {
  const { known, options } = workspace;
  const survey = await look(workspace, { only: addresses, force: options.force ? addresses : [] });
  const plan = planChanges(survey);
  const leaving = addresses.filter((address) => !plan.blocked.some(({ host }) => host === address));
  const isRefused = plan.steps.length === 0 && plan.blocked.length > 0;
  const commit = (): Promise<void> =>
    withdraw(workspace, leaving, {
      applied: without(known.record.applied ?? known.desired, leaving),
      change: (text, path) => withoutHosts(text, path, leaving),
      said: `took out ${list(leaving)}`,
    });
  return propose(workspace, { survey, plan, commit: isRefused ? undefined : commit });
}

/** What is not on record can only be an etcd member with no Node, such as one that a failed join left. */
async function removeOrphans(workspace: Workspace): Promise<Exit> {
  const { args, known } = workspace;
  const survey = await look(workspace, { only: [] });
  const { strayMembers, strayNodes } = callRoll(survey);
  const members = args.map((host) => {
    const text = parseEndpoint(host)?.address ?? host;
    const node = strayNodes.find(({ name, addresses }) => [name, ...addresses].includes(text));
    if (node) {
      throw new OperatorError({
        code: 'not-managed',
        message: `${node.name} was not added by muster, which has no login for it and leaves it alone.`,
        next: 'Drain it and delete its Node with kubectl. An etcd member that then remains is an orphan, which this command removes.',
      });
    }
    const member = strayMembers.find((each) => [each.name, ...peerAddresses(each)].includes(text));
    if (member) return member;
    throw unknownHost(args.find((each) => !known.record.hosts.has(findAddress(each, known) ?? '')) ?? host, known);
  });
  return propose(workspace, { survey, plan: planMemberRemoval(survey, members) });
}
