import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const ROOTFS = '/var/lib/sealos/data/default/rootfs';
const REPOSITORIES = `${ROOTFS}/registry/docker/registry/v2/repositories`;
const SHIM = 'unix:///run/shim.sock';

describeInSandbox("a host's registry", () => {
  it('is not reported on a host that has no rootfs image', async () => {
    const { machine } = await startSandbox();
    expect((await machine.inspect(undefined, false, [], true)).health.registry).toBeUndefined();
  });

  it('lists each tag with its present digest', async () => {
    const { machine, write } = await startSandbox();
    await write({
      [`${REPOSITORIES}/shop/web/_manifests/tags/v1.0/current/link`]: 'sha256:new',
      [`${REPOSITORIES}/shop/web/_manifests/tags/v1.0/index/sha256/old/link`]: 'sha256:old',
      [`${REPOSITORIES}/shop/web/_layers/sha256/layer/link`]: 'sha256:layer',
      [`${REPOSITORIES}/etcd/_manifests/tags/3/current/link`]: 'sha256:etcd',
    });
    expect((await machine.inspect(undefined, false, [], true)).health.registry).toEqual({
      state: 'stopped',
      images: { 'etcd:3': 'sha256:etcd', 'shop/web:v1.0': 'sha256:new' },
    });
  });

  it('is absent where only the rootfs is', async () => {
    const { machine, write } = await startSandbox();
    await write([`${ROOTFS}/bin/kubeadm`]);
    expect((await machine.inspect(undefined, false, [], true)).health.registry).toEqual({
      state: 'absent',
      images: {},
    });
  });
});

describeInSandbox('the crictl of a kubeadm before 1.31', () => {
  it("asks the kubelet's image service for images", async () => {
    const { sh, write } = await startSandbox();
    await write({
      '/opt/bin/crictl': '#!/bin/bash\necho "$@"\n',
      '/var/lib/kubelet/config.yaml': `imageServiceEndpoint: ${SHIM}\n`,
    });
    await sh('chmod +x /opt/bin/crictl; touch /run/unit');
    const call = 'lead_crictl_to_shim && crictl -r unix:///run/cri.sock -i unix:///run/cri.sock inspecti etcd';
    expect(await sh(`set +e\n${script(['control-plane', 'pull'], {}, call)}`)).toBe(
      `-r unix:///run/cri.sock -i ${SHIM} inspecti etcd`,
    );
  });
});
