import { createHash } from 'node:crypto';
import type { Fence } from '../model/observed.js';
import { type Api, responseMessage } from './api.js';
import { LEASES } from './nodes.js';
import type { Metadata } from './objects.js';
import { parseWebhookError } from './webhook-error.js';

const GROUP = 'admissionregistration.k8s.io/v1';
const POLICIES = `/apis/${GROUP}/validatingadmissionpolicies`;
const BINDINGS = `/apis/${GROUP}/validatingadmissionpolicybindings`;
const LABEL = 'muster/fence';

/**
 * A kubelet whose Node was deleted registers again when its machine boots, and can even renew its certificate, which
 * cannot be revoked. A fence is an admission policy that denies it all three.
 */
export class Fences {
  constructor(private readonly api: Api) {}

  list(): Promise<Fence[]> {
    const toFence = ({ metadata: { annotations = {} } }: { metadata: Metadata }): Fence => ({
      name: annotations['muster/node'] ?? '',
      address: annotations['muster/address'] ?? '',
    });
    return this.api.list(POLICIES, toFence, { labelSelector: LABEL });
  }

  async raise(fence: Fence): Promise<void> {
    const metadata = {
      name: policyName(fence.name),
      labels: { [LABEL]: 'true' },
      annotations: { 'muster/node': fence.name, 'muster/address': fence.address },
    };
    const binding = { policyName: metadata.name, validationActions: ['Deny'] };
    await this.api.expect('POST', POLICIES, { metadata, spec: policySpec(fence.name) }, 409);
    await this.api.expect('POST', BINDINGS, { metadata, spec: binding }, 409);
  }

  /** The policy is deleted last, so that `list` still finds a fence that was only half removed. */
  async lift(name: string): Promise<void> {
    await this.api.delete(`${BINDINGS}/${policyName(name)}`);
    await this.api.delete(`${POLICIES}/${policyName(name)}`);
  }

  /** Checks the fence with a dry run that creates a lease as that kubelet. A policy takes about a second to apply. */
  async denies(name: string): Promise<boolean> {
    const kubelet = { 'impersonate-user': `system:node:${name}`, 'impersonate-group': 'system:nodes' };
    const response = await this.api.send('POST', `${LEASES}?dryRun=All`, { metadata: { name } }, kubelet);
    if (responseMessage(response).includes(policyName(name))) return true;
    const webhook = parseWebhookError(responseMessage(response), 'the check of the fence');
    if (webhook?.isDown) throw webhook;
    return false;
  }
}

/** A Node's name may be as long as a policy's, so a hash keeps the shortened names apart. */
function policyName(node: string): string {
  const hash = createHash('sha256').update(node).digest('hex').slice(0, 8);
  return `muster-fence-${node.slice(0, 40).replaceAll(/[^a-z0-9]/g, '-')}-${hash}`;
}

function policySpec(node: string): object {
  const rule = (group: string, ...resources: string[]): object => ({
    apiGroups: [group],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources,
  });
  const resourceRules = [
    rule('', 'nodes', 'nodes/status'),
    rule('coordination.k8s.io', 'leases'),
    rule('certificates.k8s.io', 'certificatesigningrequests'),
  ];
  const validation = {
    // A JSON string is a CEL string too.
    expression: `request.userInfo.username != ${JSON.stringify(`system:node:${node}`)}`,
    message: `${node} was removed by force. Wipe it with: muster node cleanup ${node}`,
    reason: 'Forbidden',
  };
  return { matchConstraints: { resourceRules }, validations: [validation] };
}
