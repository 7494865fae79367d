import { observeCluster } from '../../../commands/observe-cluster.js';
import { observeServed } from '../../../observe/served-certificates.js';
import { evidenceOf } from '../../../plan/inventory/explain.js';
import { membersOf, staleServers, WARN_MS } from '../../../plan/rollout/certificates.js';
import { type HostCertificates, renderCertificates } from '../../../ui/certificates.js';
import type { Action } from '../../invocation.js';
import { subjectOnRecord } from '../../open/find-cluster.js';
import { withWorkspace } from '../../open/open-cluster.js';

export const run: Action = async (invocation) =>
  withWorkspace(invocation, await subjectOnRecord(invocation), { intent: 'look' }, async (workspace) => {
    const { session, options, terminal } = workspace;
    const survey = await observeCluster(workspace, { only: [] }, { widen: (focus) => ({ ...focus, hostsOnly: true }) });
    const { record, live } = survey;

    const hosts = await Promise.all(
      membersOf(survey).map(async (entry): Promise<HostCertificates> => {
        const { address, name, recorded, facts, presence } = entry;
        if (presence !== 'here' || !recorded) return { address, name, certificates: [], unknown: evidenceOf(entry) };
        const files = facts?.certificates ?? [];
        const served = await observeServed(await session.world.reach(session.targets.of(address)), recorded, record);
        const stale = staleServers(files, served);
        const certificates = [...files, ...served].map((each) => ({
          name: each.name,
          expires: new Date(each.expires).toISOString(),
          remainingMs: each.expires - live.at,
          due: each.expires - live.at < (options.warn ?? WARN_MS),
          stale: stale.includes(each),
        }));
        return { address, name, certificates };
      }),
    );
    const ok = hosts.every(
      ({ unknown, certificates }) => unknown === undefined && !certificates.some(({ due }) => due),
    );
    terminal.show({ cluster: record.name, ok, hosts, next: ok ? undefined : 'muster certs renew' }, (report, paint) =>
      renderCertificates(report, paint, terminal.verbose),
    );
    return ok ? 'done' : 'blocked';
  });
