import { withHostReplaced } from '../clusterfile/edit/remove-hosts.js';
import { parseClusterfile } from '../clusterfile/read/read.js';
import { advice, muster, type Text } from '../model/advice.js';
import type { PlanRequest } from '../model/plan-request.js';
import { OperatorError, Refusal } from '../model/problem.js';
import { type HostRecord, isInService } from '../model/record.js';
import { isRefused } from '../model/step.js';
import { addressTaken } from '../plan/move/find-moves.js';
import { planNodeMove } from '../plan/move/plan.js';
import { saveIfChanged } from '../session/record-store.js';
import { parseEndpoint } from '../util/address.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult, LoadedCluster } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { findAddress, unknownHost } from './resolve-host.js';

/** Makes the cluster and the Clusterfile follow a host that is at `endpoint` now. */
export async function moveNode(
  context: CommandContext,
  named: string,
  endpoint: string,
  force = false,
): Promise<CommandResult> {
  const { cluster, session, files, operator } = context;
  const { address, port } = parseEndpoint(endpoint) ?? {};
  if (address === undefined) throw badInput(`${endpoint} is not an address.`, 'Give --to ADDRESS or ADDRESS:PORT.');
  const host = findMovingHost(named, address, cluster);
  const { file } = cluster;
  if (file === undefined)
    throw badInput(
      cluster.warnings.join('\n'),
      advice`Change the address in the Clusterfile, and run: ${muster('apply')}`,
    );

  const before = await files.read(file);
  const after = address === host.address && !port ? before : withHostReplaced(before, file, host.address, endpoint);
  if (after !== before) await files.requireWritable(file);
  const desired = await context.fillSecrets(parseClusterfile(after, file).cluster);
  // With the host's key expected at the new address, no other machine is sent its login.
  const [login] = host.logins;
  if (host.hostKey !== '') session.targets.accepted.set(address, host.hostKey);
  if (login && address !== host.address) session.targets.typed.set(address, { ...login, ...(port && { port }) });

  const request: PlanRequest = { kind: 'hosts', hosts: [address], move: true, force: force ? [address] : [] };
  const input = await observeCluster(context, request, { desired });
  const plan = planNodeMove(input, host.name, address);
  const fileEdit = after === before || isRefused(plan) ? undefined : `list ${host.name} at ${endpoint}`;
  // The file goes first: beside a record with the new address, its old one would ask for the host's removal.
  const commit = async (): Promise<void> => {
    if (fileEdit) {
      await files.write(file, after);
      operator.say(`Edited ${file}: ${host.name} is at ${endpoint}.`);
    }
    // Only the hosts count as applied. Other edits to the file are left for apply.
    const applied = { ...(cluster.record.applied ?? desired), hosts: desired.hosts };
    await saveIfChanged(session.store, { ...input.learned, fields: { ...input.learned.fields, applied } });
  };
  return confirmAndRun(context, { input: { ...input, learned: {} }, plan: { ...plan, fileEdit }, commit });
}

function findMovingHost(named: string, address: string, cluster: LoadedCluster): HostRecord {
  const { hosts } = cluster.record;
  const occupant = hosts.get(address);
  // After a run that was cut short, the record no longer knows the host by its old address.
  const resumed = occupant?.movedFrom?.includes(named) ? occupant : undefined;
  const host = resumed ?? hosts.get(findAddress(named, cluster) ?? '');
  if (!host) throw unknownHost(named, cluster);
  if (!isInService(host))
    throw badInput(
      `${host.name} is joining or leaving, so it cannot move.`,
      advice`See what it needs with: ${muster('status')}`,
    );
  if (occupant && occupant !== host) throw new Refusal(addressTaken(host.name, address, occupant.name));
  return host;
}

function badInput(message: string, next: Text): OperatorError {
  return new OperatorError({ code: 'bad-input', message, next });
}
