import { expect, it } from 'vitest';
import { layerKubeadm } from '../../src/clusterfile/kubeadm/layer.js';
import { clusterOf, errorsOf, MASTER, warningsOf, withDocument, withGroups } from './samples.js';

const config = (name: string, spec: string) => `---\nkind: Config\nmetadata: {name: ${name}}\nspec: {${spec}}\n`;

it('keeps the last Config of a name', () => {
  const text = withGroups(MASTER) + config('a', 'path: old') + config('b', 'path: /etc/./b, strategy: ""');
  const replaced = text + config('a', 'path: new, data: x, match: app:1, strategy: merge');
  expect(clusterOf(replaced).configs).toEqual([
    { name: 'b', path: 'etc/b', data: '', strategy: 'override' },
    { name: 'a', path: 'new', data: 'x', match: 'app:1', strategy: 'merge' },
  ]);
  expect(warningsOf(replaced)).toEqual([expect.stringMatching(/replaces an earlier one/)]);
});

it.each(['path: ../a', 'path: /a/../../b', 'path: /', 'data: x', 'path: a, strategy: marge'])('refuses %s', (spec) => {
  expect(errorsOf(withGroups(MASTER) + config('a', spec))).toEqual([expect.stringMatching(/Config\.spec\./)]);
});

it("puts an image's kubeadm documents between our defaults and the user's", () => {
  const user = withDocument(
    'ClusterConfiguration',
    'apiServer: {certSANs: [u], extraArgs: {v: 4}}',
    'etcd: {external: {endpoints: [e]}}',
  );
  const image = `kind: ClusterConfiguration
networking: {podSubnet: 10.0.0.0/16}
etcd: {local: {dataDir: /data}}
apiServer: {certSANs: [i], extraArgs: {v: 1, profiling: "false"}}`;
  expect(layerKubeadm(clusterOf(user).userKubeadm, image).kubeadm.cluster).toEqual({
    networking: { podSubnet: '10.0.0.0/16', serviceSubnet: '10.96.0.0/22' },
    etcd: { external: { endpoints: ['e'] } },
    apiServer: {
      certSANs: ['i', 'u'],
      extraArgs: [
        { name: 'profiling', value: 'false' },
        { name: 'v', value: '4' },
      ],
    },
  });
});
