import type { CommandContext } from '../../commands/context.js';
import { observeCluster } from '../../commands/observe-cluster.js';
import { muster } from '../../model/advice.js';
import { OBSERVE_ONLY } from '../../model/plan-request.js';
import { observeServed } from '../../observe/served-certificates.js';
import { describeAccess } from '../../plan/inventory/explain.js';
import { joinedHosts, staleServers, WARN_MS } from '../../plan/rollout/certificates.js';
import { type HostCertificates, renderCertificates } from '../../ui/certificates.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';

export async function checkCertificates(
  context: CommandContext,
  { options, terminal }: Invocation<{ readonly warn?: number }>,
): Promise<Exit> {
  const { session } = context;
  const input = await observeCluster(context, OBSERVE_ONLY, {
    adjustScope: (scope) => ({ ...scope, hostsOnly: true }),
  });
  const { record, observed } = input;

  const hosts = await Promise.all(
    joinedHosts(input).map(async (entry): Promise<HostCertificates> => {
      const { address, name, recorded, facts, access } = entry;
      if (access !== 'logged-in' || !recorded)
        return { address, name, certificates: [], unknown: describeAccess(entry) };
      const files = facts?.certificates ?? [];
      const served = await observeServed(await session.clients.connect(session.targets.of(address)), recorded, record);
      const stale = staleServers(files, served);
      const certificates = [...files, ...served].map((each) => ({
        name: each.name,
        expires: new Date(each.expires).toISOString(),
        remainingMs: each.expires - observed.at,
        due: each.expires - observed.at < (options.warn ?? WARN_MS),
        stale: stale.includes(each),
      }));
      return { address, name, certificates };
    }),
  );
  const ok = hosts.every(({ unknown, certificates }) => unknown === undefined && !certificates.some(({ due }) => due));
  terminal.show({ cluster: record.name, ok, hosts, next: ok ? undefined : muster('certs renew') }, (report, paint) =>
    renderCertificates(report, paint, terminal.verbose),
  );
  return ok ? 'done' : 'blocked';
}
