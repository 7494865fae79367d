import { expect } from 'vitest';
import { busyboxImage, Lab } from '../../../tools/lab/lab.js';
import { fingerprintOf, splitPem } from '../../../src/util/pem.js';
import { eventually, get } from '../support/checks.js';

const FILES = ['ca.crt', 'front-proxy-ca.crt', 'etcd/ca.crt', 'sa.pub'];

/** The certificates and keys that a host trusts: four of each set on a master, and one on a worker. */
export async function trustedOn(lab: Lab, n: number) {
  const { stdout } = await lab.sh(n, `cd /etc/kubernetes/pki; cat ${FILES.join(' ')} 2> /dev/null; true`);
  return splitPem(stdout);
}

/** The CAs in each ConfigMap that hands them out. */
export async function published(lab: Lab, via: number) {
  const read = async (namespace: string, name: string) =>
    (await get(lab, via, '-n', namespace, 'configmap', name)).data;
  const { kubeconfig } = await read('kube-public', 'cluster-info');
  return [
    atob(/certificate-authority-data: (\S+)/.exec(kubeconfig)[1]),
    (await read('default', 'kube-root-ca.crt'))['ca.crt'],
    (await read('kube-system', 'extension-apiserver-authentication'))['client-ca-file'],
  ].map((text) => splitPem(text).map(fingerprintOf));
}

/** A new pod is scheduled, can be entered through its kubelet, and reaches a new Service by name. */
export async function expectWorking(lab: Lab, via: number, name: string) {
  const serve = 'mkdir /www; echo served > /www/index.html; exec /bin/busybox httpd -f -p 80 -h /www';
  const command = ['/bin/busybox', 'sh', '-c', serve.replace('mkdir', '/bin/busybox mkdir')];
  await lab.kubectl(via, 'create', 'deployment', name, `--image=${busyboxImage}`, '--', ...command);
  await lab.kubectl(via, 'expose', 'deployment', name, '--port=80');
  await lab.kubectl(via, 'rollout', 'status', `deployment/${name}`, '--timeout=120s');
  const call = ['/bin/busybox', 'wget', '-qO-', '-T3', `http://${name}.default.svc.cluster.local`];
  await eventually(() => lab.kubectl(via, 'exec', `deployment/${name}`, '--', ...call)).toBe('served');
}

export async function expectOnly(lab: Lab, via: number, ca: string) {
  expect(await published(lab, via)).toEqual(Array(3).fill([fingerprintOf(ca)]));
}
