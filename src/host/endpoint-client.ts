import { endpointOf } from '../model/api-endpoint.js';
import { withSans } from '../model/kubeadm.js';
import { messageOf } from '../model/problem.js';
import type { ClusterIdentity, HostRecord } from '../model/record.js';
import type { Shell } from '../model/shell.js';
import { type TlsIdentity, TunnelledHttps } from '../ssh/tunnel/https.js';
import { formatEndpoint } from '../util/address.js';
import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import type { KubeadmInput } from './kubeadm/input.js';
import { reissueValues } from './mover.js';

const SCRIPTS = ['control-plane', 'rollback', 'balancer', 'reissue', 'endpoint'];
const JOB_MS = 180_000;
const ANSWER_MS = 5000;

/** One host's part in a change of the API's endpoint. */
export class EndpointClient {
  constructor(
    private readonly runner: Runner,
    private readonly shell: Shell,
  ) {}

  /** Gives a master's API server a certificate that also has these names. It needs no restart. */
  certify(input: KubeadmInput, names: readonly string[], log: Log): Promise<void> {
    const values = reissueValues({ ...input, documents: withSans(input.documents, names) }, ['apiserver']);
    return this.job('Issuing the certificate', 'begin_change && reissue "${certificates[@]}"', values, log);
  }

  /** The host itself resolves the name and connects, and the server's certificate is verified. */
  async whyNoAnswer(endpoint: string, identity: TlsIdentity): Promise<string | undefined> {
    const https = new TunnelledHttps(this.shell, identity);
    try {
      const { status } = await https.send({ method: 'GET', url: `https://${endpoint}/readyz`, timeoutMs: ANSWER_MS });
      return status === 200 ? undefined : `it answers with HTTP ${status}`;
    } catch (error) {
      return messageOf(error);
    } finally {
      https.destroy();
    }
  }

  /** The host rolls the change `configuration` back by itself, unless it is committed in time. */
  switchTo(cluster: ClusterIdentity, { role, nodeAddress }: HostRecord, undoAfterMs: number, log: Log): Promise<void> {
    const values = {
      change: 'configuration',
      server: `https://${endpointOf(cluster)}`,
      own_server: role === 'master' ? `https://${formatEndpoint(nodeAddress, cluster.apiPort)}` : '',
      undo_seconds: Math.ceil(undoAfterMs / 1000),
    };
    return this.job('Writing the kubeconfigs', 'switch_endpoint', values, log);
  }

  removeOwn({ endpointName }: ClusterIdentity, log: Log): Promise<void> {
    return this.job('Removing the old endpoint', 'remove_own_endpoint', { endpoint_name: endpointName }, log);
  }

  private job(what: string, call: string, values: ScriptVariables, log: Log): Promise<void> {
    return this.runner.job(what, script(SCRIPTS, values, call), JOB_MS, log);
  }
}
