import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.js';
import { addressesOf, clusterOf, MASTER, warningsOf, withDocument, withGroups, withSpec } from './samples.js';

describe('hosts', () => {
  it('expands ranges as numbers, and makes addresses canonical', () => {
    const ips = '[192.0.2.9-192.0.2.10, 192.0.2.255 - 192.0.3.0:22, "[2001:DB8:0::1]:22", W1.Example.com]';
    expect(addressesOf(withGroups(MASTER, `- {ips: ${ips}, roles: [node]}`)).slice(1)).toEqual([
      ...['192.0.2.9', '192.0.2.10', '192.0.2.255', '192.0.3.0', '2001:db8::1', 'w1.example.com'],
    ]);
  });

  it.each([
    ['[node, master]', 'master'],
    ['[registry,node,cache]', 'node'],
    ['[registry, spare]', 'spare'],
    ['[registry, amd64]', 'registry'],
    ['node', 'node'],
  ])('takes the roles %s as %s', (roles, role) => {
    expect(clusterOf(withGroups(`- {ips: [192.0.2.2], roles: ${roles}}`, MASTER)).hosts[0]?.role).toBe(role);
  });

  it('accepts a group that sealos has emptied', () => {
    expect(addressesOf(withGroups(MASTER, '- {ips: [], roles: [node]}'))).toEqual(['192.0.2.1']);
  });

  it("lets a group's env override spec.env by name", () => {
    const text = withSpec('env: [A=1, B=x=y;z]', 'hosts:', '- {ips: [m1], roles: [master], env: [A=2, disk-path=]}');
    expect(clusterOf(text).hosts[0]?.env).toEqual({ A: '2', B: 'x=y;z', 'disk-path': '' });
  });
});

describe('logins', () => {
  const loginOf = (ssh: string) => clusterOf(withSpec(`ssh: ${ssh}`, 'hosts:', MASTER)).hosts[0]?.login;

  it('layers ip:port over the group over spec.ssh', () => {
    const text = withSpec(
      'ssh: {user: ops, passwd: shared, port: "2200"}',
      'hosts:',
      MASTER,
      '- {ips: [192.0.2.2, "192.0.2.3:22"], roles: [node], ssh: {user: "", passwd: own, port: "2201"}}',
    );
    expect(clusterOf(text).hosts.map(({ login }) => login)).toStrictEqual([
      { user: 'ops', password: 'shared', port: 2200 },
      { user: 'ops', password: 'own', port: 2201 },
      { user: 'ops', password: 'own', port: 22 },
    ]);
  });

  it('leaves out what was not given', () => {
    expect(loginOf('{passwd: null, user: , port: 0}')).toStrictEqual({});
  });

  it.each(['004217', '1.30', '1e3', '0x1F', 'true', 'no', '12:30'])('keeps the password %s as written', (password) => {
    expect(loginOf(`{passwd: ${password}}`)).toEqual({ password });
  });

  it.each(['[brackets]', 'null', ' spaced ', '{{x}}'])('keeps the quoted password "%s"', (password) => {
    expect(loginOf(`{passwd: '${password}'}`)).toEqual({ password });
  });

  it.each([
    ['~/.ssh/id', join(homedir(), '.ssh/id')],
    ['keys/id', '/site/keys/id'],
    ['/keys/id', '/keys/id'],
  ])('finds the key %s', (pk, keyPath) => {
    expect(loginOf(`{pk: ${pk}, pkPasswd: 007}`)).toEqual({ keyPath, keyPassphrase: '007' });
  });

  it('follows anchors and merge keys', () => {
    const text = withGroups(
      '- {ips: [m1], roles: [master], ssh: &a {user: ops, passwd: 007}}',
      '- {ips: [w1], roles: [node], ssh: {user: own, <<: [*a, {passwd: later, port: 23}]}}',
    );
    expect(clusterOf(text).hosts[1]?.login).toEqual({ user: 'own', password: '007', port: 23 });
  });
});

describe('documents', () => {
  it('takes them in any order, with empty ones between', () => {
    const cluster = clusterOf(`---\nkind: Settings\nbalancerImage: lb:1\n---\n---\n${withGroups(MASTER)}---\n`);
    expect([cluster.name, cluster.settings.balancerImage]).toEqual(['demo', 'lb:1']);
  });

  it('takes one image as a list of one', () => {
    const image = 'registry.example:5000/kubernetes:v1.30.3';
    expect(clusterOf(withSpec(`image: ${image}`, 'hosts:', MASTER)).images).toEqual([image]);
  });

  it('fills in every default of Settings', () => {
    expect(clusterOf(withGroups(MASTER)).settings).toStrictEqual(DEFAULT_SETTINGS);
  });

  it('reads every key of Settings', () => {
    const text = withDocument(
      'Settings',
      'balancerImage: lb:1',
      'nodeSubnet: 192.0.2.0/24',
      'drain: {timeout: 1m30s, waitForReplacements: no, deleteLocalData: true}',
      'nodeDownPodDeletionPolicy: delete-deployment-pod',
      'nodeDownVolumeDrivers: [csi.example]',
      'failover: {enabled: true, period: 1h, maxUnhealthy: 2, powerOffCommand: cut}',
      'upgrade: {maxUnavailable: 3, installCommand: install}',
    );
    expect(clusterOf(text).settings).toStrictEqual({
      balancerImage: 'lb:1',
      balancerImageIsChosen: true,
      nodeSubnet: '192.0.2.0/24',
      drain: { timeoutMs: 90_000, waitForReplacements: false, deleteLocalData: true },
      nodeDownPodDeletionPolicy: 'delete-deployment-pod',
      nodeDownVolumeDrivers: ['csi.example'],
      failover: { enabled: true, periodMs: 3_600_000, maxUnhealthy: 2, powerOffCommand: 'cut' },
      upgrade: { maxUnavailable: 3, installCommand: 'install' },
    });
  });
});

it.each([
  [withGroups('- {ips: [m1, m2], roles: [master]}'), /^6:3: An even number of masters \(2\)/],
  [withGroups(MASTER).replace('sealos.io', 'sealyun.com'), /^1:13: .* former name/],
  [withGroups(MASTER, '- {ips: [w1], roles: [mastr, node]}'), /^7:24: .*Did you mean "master"/],
  [withSpec('imgae: [a]', 'hosts:', MASTER), /^5:3: Unknown key "imgae" in spec is ignored. Did you mean "image"/],
  [withSpec('env: [BARE]', 'hosts:', MASTER), /^5:9: .*NAME=value/],
  [withDocument('ClusterConfiguration', 'networking: {podSubnet: 10.0.0.0/25}'), /^9:25: kubeadm will refuse/],
  [withDocument('Deployment'), /^8:7: Unknown kind "Deployment"/],
])('warns: %$', (text, warning) => {
  expect(warningsOf(text)).toEqual([expect.stringMatching(warning)]);
});
