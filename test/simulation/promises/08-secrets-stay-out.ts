import { gunzipSync } from 'node:zlib';
import { PASSWORD } from '../model/host.js';
import type { PromiseCheck } from '../referee.js';

const checkedCopies = new WeakSet<object>();

export const secretsStayOut: PromiseCheck = {
  number: 8,
  name: 'secrets stay out',
  check({ site, operator }, require, { acceptedKeys }) {
    const requireClean = (value: unknown, where: string) =>
      require(!JSON.stringify(value).includes(PASSWORD), `a password is in ${where}`);
    return {
      plan: (plan) => requireClean(plan, 'the plan'),
      event: (event) => requireClean(event, 'an event'),
      status: (status) => requireClean(status, 'the status'),
      output: (value) => requireClean(value, 'the output'),
      login({ address, hostKey, name }) {
        const known = operator.folder.record.hosts.get(address)?.hostKey ?? hostKey;
        require(known === hostKey || acceptedKeys.has(hostKey), `a password goes to a key of ${name} that is new`);
      },
      end() {
        const copy = site.cluster?.shared.state.value as Record<string, string> | undefined;
        if (!copy || checkedCopies.has(copy)) return;
        checkedCopies.add(copy);
        requireClean(Object.values(copy).map(unpack), "the cluster's copy of the record");
      },
    };
  },
};

/** What somebody without the state key can read. */
function unpack(base64: string) {
  const bytes = Buffer.from(base64, 'base64');
  try {
    return gunzipSync(bytes).toString();
  } catch {
    return bytes.toString('latin1');
  }
}
