import type { Config } from './layout.js';

/** Only the application image's registry/ holds this one. */
export const greeterImage = 'lab.invalid/greeter:1';

/** It names no lvscare image, since the lab has no IPVS. */
export function rootfsConfig(kubernetes: string, pauseImage: string): Config {
  return {
    Labels: {
      'sealos.io.type': 'rootfs',
      'sealos.io.version': 'v1beta1',
      version: `v${kubernetes}`,
      vip: '$defaultVIP',
      check: 'check.sh',
      'init-registry': 'init-registry.sh $registryData $registryConfig',
      'clean-registry': 'clean-registry.sh $registryData $registryConfig',
      init: 'init-cri.sh && bash init.sh',
      clean: 'clean.sh && bash clean-cri.sh $criData',
    },
    Env: [
      'PATH=/nowhere',
      'criData=/var/lib/containerd',
      'registryData=/var/lib/registry',
      'registryConfig=/etc/registry',
      'registryDomain=sealos.hub',
      'registryPort=5000',
      'registryUsername=admin',
      'registryPassword=passw0rd',
      'defaultVIP=10.103.97.2',
      `sandboxImage=${pauseImage.replace(/^[^/]+\//, '')}`,
      'SEALOS_SYS_CRI_ENDPOINT=/run/containerd/containerd.sock',
      'SEALOS_SYS_IMAGE_ENDPOINT=/var/run/image-cri-shim.sock',
    ],
  };
}

export const patchConfig: Config = {
  Labels: { 'sealos.io.type': 'patch' },
  Env: ['patchNote=patched'],
  Cmd: ['echo patch >> /var/log/lab-hooks.log'],
};

export const applicationConfig: Config = {
  Env: ['GREETING=hello', 'NAMESPACE=default', `IMAGE=${greeterImage}`],
  Cmd: [
    'echo application >> /var/log/lab-hooks.log',
    'kubectl apply --namespace $(NAMESPACE) --filename manifests/greeter.yaml',
  ],
};
