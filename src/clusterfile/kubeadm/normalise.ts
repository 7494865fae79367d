import type { Document } from '../../model/desired.js';
import type { Diagnostics } from '../diagnostics/report.js';
import type { Located } from '../yaml/shape.js';
import type { ClusterConfigurationFields, InitFields, JoinFields, WrittenArgs } from './kubeadm-shapes.js';
import { isUnset } from './merge.js';

const PKI = '/etc/kubernetes/pki';
const OWN_ADDRESS = 'each host gets its own address; Settings.nodeSubnet chooses the network';
const OWN_NAME = 'each Node is named after its host';
const FRESH_SECRETS = 'muster makes fresh join credentials for each run';

/** Arguments that cannot be the same on every host, with the reason. */
const PER_HOST_ARGS = new Map([
  ['node-ip', OWN_ADDRESS],
  ['advertise-address', OWN_ADDRESS],
  ['hostname-override', OWN_NAME],
]);

/** Converts kubeadm's documents to the shape of v1beta4, and removes what muster decides for each host. */
export class Normaliser {
  constructor(
    private readonly masters: ReadonlySet<string>,
    private readonly report: Diagnostics,
  ) {}

  init(fields: InitFields, cluster: ClusterConfigurationFields): Document {
    const { bootstrapTokens, certificateKey, localAPIEndpoint, ...rest } = fields;
    this.#ignore('bootstrapTokens', bootstrapTokens, FRESH_SECRETS);
    this.#ignore('certificateKey', certificateKey, FRESH_SECRETS);
    this.#ignoreAdvertiseAddress(localAPIEndpoint?.advertiseAddress);
    return this.#node(rest, { controlPlaneComponentHealthCheck: cluster.apiServer?.timeoutForControlPlane });
  }

  join(fields: JoinFields, cluster: ClusterConfigurationFields): Document {
    const { caCertPath, controlPlane, discovery: { timeout, ...discovery } = {}, ...rest } = fields;
    for (const [name, field] of Object.entries(discovery)) this.#ignore(`discovery.${name}`, field, FRESH_SECRETS);
    this.#ignore('controlPlane.certificateKey', controlPlane?.certificateKey, FRESH_SECRETS);
    this.#ignoreAdvertiseAddress(controlPlane?.localAPIEndpoint?.advertiseAddress);
    if (caCertPath?.value !== `${PKI}/ca.crt`) this.#ignore('caCertPath', caCertPath, `certificates stay in ${PKI}`);
    const controlPlaneComponentHealthCheck = cluster.apiServer?.timeoutForControlPlane;
    return this.#node(rest, { controlPlaneComponentHealthCheck, discovery: timeout });
  }

  cluster(fields: ClusterConfigurationFields): Document {
    const { kubernetesVersion, controlPlaneEndpoint, certificatesDir, etcd, ...rest } = fields;
    const { timeoutForControlPlane, ...apiServer } = fields.apiServer ?? {};
    if (certificatesDir?.value !== PKI) this.#ignore('certificatesDir', certificatesDir, `certificates stay in ${PKI}`);
    return {
      ...rest,
      etcd: hasExternalEtcd(fields) ? { external: etcd?.external } : { local: this.#component(etcd?.local) },
      apiServer: this.#component(apiServer),
      controllerManager: this.#component(fields.controllerManager),
      scheduler: this.#component(fields.scheduler),
    };
  }

  #node(fields: Pick<InitFields, 'dryRun' | 'nodeRegistration' | 'timeouts'>, olderTimeouts: Document): Document {
    const { dryRun, ...rest } = fields;
    const { name, kubeletExtraArgs, ...registration } = fields.nodeRegistration ?? {};
    this.#ignore('dryRun', dryRun, '"muster plan" is the dry run');
    this.#ignore('nodeRegistration.name', name, OWN_NAME);
    return {
      ...rest,
      nodeRegistration: { ...registration, kubeletExtraArgs: this.#args(kubeletExtraArgs) },
      timeouts: { ...olderTimeouts, ...fields.timeouts },
    };
  }

  #component(fields: { readonly extraArgs?: WrittenArgs } = {}): Document {
    return { ...fields, extraArgs: this.#args(fields.extraArgs) };
  }

  #args(written: WrittenArgs | undefined): Document[] | undefined {
    if (written === undefined) return undefined;
    return toArgs(written).flatMap(({ name, value = '' }) => {
      const reason = PER_HOST_ARGS.get(name ?? '');
      if (name === undefined) this.report.error(written, 'Each argument in this list needs a name.');
      else if (name.startsWith('-')) this.report.error(written, 'Write the names of arguments without their "--".');
      else if (reason !== undefined) this.#ignore(`The argument ${name}`, written, reason);
      else return [{ name, value }];
      return [];
    });
  }

  /** `sealos gen` fills in the first master's address, which is what that host gets anyway. */
  #ignoreAdvertiseAddress(address: Located<string> | undefined): void {
    if (address && !this.masters.has(address.value)) this.#ignore('advertiseAddress', address, OWN_ADDRESS);
  }

  #ignore(name: string, field: Located<unknown> | undefined, reason: string): void {
    if (field && !isUnset(field.value)) this.report.warn(field, `${name} is ignored: ${reason}.`);
  }
}

export function hasExternalEtcd(cluster: ClusterConfigurationFields): boolean {
  return !isUnset(cluster.etcd?.external);
}

/** v1beta3 writes arguments as a mapping, and v1beta4 as a list. */
export function toArgs(written: WrittenArgs | undefined): { name?: string; value?: string }[] {
  const args = written?.value ?? [];
  return Array.isArray(args) ? args : Object.entries(args).map(([name, value]) => ({ name, value }));
}
