import { randomBytes } from 'node:crypto';
import type { Lab } from '../lab.js';
import { busyboxImage } from '../recipe/images.js';

type Hosts = Readonly<{ master: number; from: number; to: number }>;

/** Has a pod on host `from` call a Service by name, whose one pod is on host `to`. Returns the reply: `hello from hN`. */
export async function callService(lab: Lab, { master, from, to }: Hosts): Promise<string> {
  const name = `call-${randomBytes(3).toString('hex')}`;
  const metadata = (role: string) => ({ name: `${name}-${role}`, labels: { call: name, role } });
  const pod = (role: string, n: number, script: string) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadata(role),
    spec: {
      nodeName: `h${n}`,
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      containers: [{ name: role, image: busyboxImage, command: ['/bin/busybox', 'sh', '-c', script] }],
    },
  });
  const selector = metadata('server').labels;
  const items = [
    { apiVersion: 'v1', kind: 'Service', metadata: metadata('server'), spec: { selector, ports: [{ port: 80 }] } },
    pod('server', to, `echo hello from h${to} > /tmp/index.html; exec /bin/busybox httpd -f -h /tmp`),
    pod(
      'client',
      from,
      `until /bin/busybox timeout 3 /bin/busybox wget -qO- ${name}-server; do /bin/busybox sleep 1; done`,
    ),
  ];

  // To validate, kubectl downloads the API's schema, which takes an emulated master longer than kubectl waits.
  await lab.sh(master, 'kubectl create --validate=false -f -', {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
  const client = `pod/${name}-client`;
  try {
    await lab.kubectl(master, 'wait', '--for=jsonpath={.status.phase}=Succeeded', '--timeout=5m', client);
    return await lab.kubectl(master, 'logs', '--tail=1', client);
  } catch (cause) {
    const state = await lab.sh(master, `kubectl get pods -Ao wide; kubectl logs --tail=3 ${client} 2>&1 || true`);
    throw new Error(`The pod on h${from} got no reply from h${to}.\n${state.stdout}`, { cause });
  } finally {
    await lab.kubectl(master, 'delete', 'pods,services', `--selector=call=${name}`);
  }
}
