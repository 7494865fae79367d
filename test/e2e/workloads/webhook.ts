import { execFileSync } from 'node:child_process';
import { haproxyImage, Lab } from '../../../tools/lab/lab.js';
import { create, deployment, service } from './manifests.js';

export const WEBHOOK = 'guard.example.com';

const HOSTNAME = 'guard.default.svc';
const REVIEW = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"%[var(txn.uid)]","allowed":true}}`;
const CONFIG = `global
  maxconn 50
  tune.bufsize 262144
frontend guard
  mode http
  timeout client 30s
  bind :8443 ssl crt /guard/tls.pem
  option http-buffer-request
  http-request set-var(txn.uid) req.body,json_query('$.request.uid')
  http-request return status 200 content-type application/json lf-string '${REVIEW}'
`;

/** Starts the only pod of a webhook that allows everything. Returns the configuration that makes it fail closed. */
export async function startWebhook(lab: Lab, host: number, rules: Record<string, string[]>, timeoutSeconds: number) {
  const subject = ['-subj', `/CN=${HOSTNAME}`, '-addext', `subjectAltName=DNS:${HOSTNAME}`];
  const pem = execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', '-', ...subject], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const container = {
    image: haproxyImage,
    command: ['haproxy', '-db', '-f', '/guard/haproxy.cfg'],
    volumeMounts: [{ name: 'guard', mountPath: '/guard' }],
    readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 1, timeoutSeconds: 10 },
  };
  const volumes = [{ name: 'guard', configMap: { name: 'guard' } }];
  await create(
    lab,
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'guard' },
      data: { 'haproxy.cfg': CONFIG, 'tls.pem': pem },
    },
    deployment('guard', { prefers: host, container, spec: { volumes } }),
    service('guard', 8443),
  );
  const caBundle = btoa(pem.slice(pem.indexOf('-----BEGIN CERTIFICATE')));
  const webhook = {
    name: WEBHOOK,
    clientConfig: { caBundle, service: { namespace: 'default', name: 'guard', port: 8443 } },
    rules: Object.entries(rules).map(([resource, operations]) => ({
      apiGroups: [''],
      apiVersions: ['v1'],
      resources: [resource],
      operations,
    })),
    failurePolicy: 'Fail',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    timeoutSeconds,
  };
  const kind = 'ValidatingWebhookConfiguration';
  return { apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: 'guard' }, webhooks: [webhook] };
}
