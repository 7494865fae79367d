import { expect, it } from 'vitest';
import { serverFilesIn } from '../../src/host/server-files.js';

it("finds the API server's own files on the host, through the deepest mount", () => {
  const manifest = `
    spec:
      containers:
        - command:
            - kube-apiserver
            - --tls-cert-file=/config/apiserver.crt
            - --encryption-provider-config=/config/keys/a=b.yaml
            - --audit-policy-file=/audit.yaml
            - --authorization-config=/config-in-the-image/rules.yaml
          volumeMounts:
            - { name: config, mountPath: /config }
            - { name: keys, mountPath: /config/keys/ }
            - { name: audit, mountPath: /audit.yaml }
      volumes:
        - { name: config, hostPath: { path: /srv/config } }
        - { name: keys, hostPath: { path: /srv/secret keys } }
        - { name: audit, hostPath: { path: /etc/policy.yaml } }`;

  expect(serverFilesIn(manifest)).toEqual(['/srv/secret keys/a=b.yaml', '/etc/policy.yaml']);
});
