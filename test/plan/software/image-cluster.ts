import { formatText } from '../../../src/model/advice.js';
import { addressOf, words } from '../scenario-hosts.js';
import { scenarioOf } from '../scenario.js';

export const VERSION = 'v1.34.3';
export const SUPPLIED = { 'etcd:3': 'sha256:e', 'kube-apiserver:v1': 'sha256:a' };
export const IMAGES = { rootfs: { reference: 'k8s:v1', version: VERSION }, patches: [], applications: [] };
export const REGISTRY = {
  ...{ address: addressOf('m1'), domain: 'sealos.hub', target: addressOf('m1') },
  ...{ supplied: Object.keys(SUPPLIED), latest: Object.keys(SUPPLIED) },
};

/** A host whose registry is in this state, with the images of the rootfs and these. */
export const holding = (images = {}, state = 'serving') => ({
  registry: { state, images: { ...SUPPLIED, ...images } },
});

/**
 * Plans a scenario of a cluster that was made from an image, and has its registry on m1. Besides a scenario's keys, it
 * takes `named` for the hosts with the role `registry`, `images` for the planner's, and `listed` for `spec.image`.
 */
export function planImageCluster({ cluster = 'm1 m2 m3 w1', hosts = {}, named = '', listed = ['k8s:v1'], ...rest }) {
  const { images = { current: IMAGES }, ...scenario } = rest;
  const member = (name: string) => {
    const said = typeof hosts[name] === 'string' ? { is: hosts[name] } : (hosts[name] ?? {});
    const {
      registry,
      version = VERSION,
      resolves = REGISTRY.target,
      record,
      ...more
    } = {
      ...(name === 'm1' ? holding() : { registry: { state: 'absent', images: {} } }),
      ...said,
    };
    const facts = {
      health: { kubeletName: name, missingFiles: [], disks: [], registry },
      resolves: { 'sealos.hub': resolves, 'apiserver.cluster.local': '127.0.0.1' },
      apiServer: name.startsWith('m') ? { version } : undefined,
    };
    return [name, { ...more, record: { images: ['k8s:v1'], ...record }, facts }];
  };
  const { input: given, plan } = scenarioOf({
    ...scenario,
    cluster,
    hosts: { ...hosts, ...Object.fromEntries(words(cluster).map(member)) },
    record: { images: IMAGES, registry: REGISTRY, ...scenario.record },
  });
  const withRole = (host) =>
    words(named).map(addressOf).includes(host.address) ? { ...host, roles: [...host.roles, 'registry'] } : host;
  const desired = { ...given.desired, images: listed, hosts: given.desired.hosts.map(withRole) };
  const input = { ...given, images, desired };

  const { steps, blocked, warnings } = (scenario.planner ?? plan)(input);
  const find = (label: string) => steps.find(({ kind, name }) => `${kind} ${name}` === label);
  const awaits = (step, earlier: number) => step.after.some((id) => id === earlier || awaits(steps[id - 1], earlier));
  return {
    ...{ input, blocked, find },
    warnings: warnings.map((text) => formatText(text)).join('\n'),
    steps: steps.map(({ kind, name }) => `${kind} ${name}`),
    isOrdered: steps.every(({ id, after }) => after.every((each) => each > 0 && each < id)),
    follows: (later: string, earlier: string) => awaits(find(later), find(earlier).id),
  };
}
