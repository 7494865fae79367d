import type { ClusterfileSpec } from '../clusterfile/edit/generate.js';
import type { DesiredHost } from '../model/desired.js';
import type { Login } from '../model/login.js';
import { OperatorError } from '../model/problem.js';
import type { HostRecord } from '../model/record.js';
import { parseEndpoint } from '../util/address.js';
import type { ImageClues, Installed } from './sealos-images.js';

/** What the operator or sealos says about a cluster. Where the cluster disagrees, the cluster wins. */
export interface ImportHints {
  readonly name?: string;
  /** Addresses to start from. */
  readonly masters: readonly string[];
  /** Hosts with logins of their own. */
  readonly listed: readonly DesiredHost[];
  /** The login for all other hosts. */
  readonly login: Login;
  readonly outline?: Pick<ClusterfileSpec, 'images' | 'env' | 'command' | 'documents'>;
  /** Adds what sealos has installed. */
  readonly installed?: (hosts: readonly HostRecord[], clues: ImageClues) => Promise<Installed>;
}

/** From `[USER@]HOST[:PORT]`. */
export function hintsFromMaster(master: string, listed: ImportHints['listed']): ImportHints {
  const [, user, host = ''] = /^(?:(.+)@)?(.*)$/.exec(master) ?? [];
  const endpoint = parseEndpoint(host);
  if (!endpoint) {
    throw new OperatorError({
      code: 'bad-input',
      message: master === '' ? 'No cluster is named.' : `${master} is not USER@HOST.`,
      next: 'Give --from USER@HOST for one of its masters, or --sealos FOLDER.',
    });
  }
  const { address, port } = endpoint;
  return {
    masters: [address],
    listed,
    login: { ...(user !== undefined && { user }), ...(port !== undefined && { port }) },
  };
}
