import type { Lab } from '../../../tools/lab/lab.js';
import { get } from '../support/checks.js';

const COUNTER = `[Service]
Type=oneshot
ExecStart=/bin/sh -c 'echo boot >> /root/events'
[Install]
WantedBy=sysinit.target
[Unit]
DefaultDependencies=no`;

/** A command for `--run`, which shows among the boots. */
export const PATCH = 'echo patch >> /root/events';

export async function countBoots(lab: Lab, hosts: number[]) {
  const script = 'cat > /etc/systemd/system/count.service && systemctl --quiet enable count && : > /root/events';
  await Promise.all(hosts.map((n) => lab.sh(n, script, { input: COUNTER })));
}

/** What has happened on each host since the last look, such as `patch boot`. */
export function eventsOn(lab: Lab, hosts: number[]) {
  return Promise.all(hosts.map(async (n) => (await lab.sh(n, 'xargs < /root/events && : > /root/events')).stdout));
}

export async function cordoned(lab: Lab, via: number) {
  const { items } = await get(lab, via, 'nodes');
  return items.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
}

/** Its next reboot ends with the shutdown, until the test switches it on. */
export function breakNextBoot(lab: Lab, n: number) {
  const override = '[Service]\nExecStart=\nExecStart=/bin/true\n';
  const script = `mkdir /run/systemd/system/lab-reboot.service.d && cat > "$_/off.conf" && systemctl daemon-reload`;
  return lab.sh(n, script, { input: override });
}
