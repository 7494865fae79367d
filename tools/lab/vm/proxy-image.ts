import { mkdtemp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Build } from '../cache.js';
import { packLayer, writeLayout } from '../images/layout.js';
import { inNamespace } from '../network.js';
import { Site } from '../site.js';
import type { VmBuild } from './build.js';

/** Replaces the registry's kube-proxy, which has only iptables, with one that also has ipset, nft and modprobe. */
export async function pushProxyImage(site: Site, registryPort: number, build: Build, vm: VmBuild): Promise<void> {
  const work = await mkdtemp(join(site.directory, 'kube-proxy-'));
  const at = (name: string) => join(work, name);
  await execa`install -D ${dirname(build.kubectl)}/kube-proxy ${at('program/usr/local/bin/kube-proxy')}`;
  const layers = [await packLayer(vm.proxyTools, at('tools.tar')), await packLayer(at('program'), at('program.tar'))];
  await writeLayout(at('layout'), { Env: ['PATH=/usr/local/bin:/usr/sbin'] }, layers);

  const target = `docker://127.0.0.1:${registryPort}/kube-proxy:v${build.kubernetes}`;
  const copy = ['--insecure-policy', 'copy', '--dest-tls-verify=false', `oci:${at('layout')}`, target];
  await execa`${inNamespace(site.operator)} skopeo ${copy}`;
  await rm(work, { recursive: true });
}
