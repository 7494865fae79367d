import { createHash } from 'node:crypto';
import type { VipConfig } from '../../model/vip.js';

export interface VipMaster {
  readonly nodeAddress: string;
  /** The interface that has the node address. VRRP runs there. */
  readonly nodeInterface: string;
  /** The interface that gets the VIP. */
  readonly vipInterface: string;
}

/**
 * A backup takes over after three missed adverts and a little more, which is under 2 s. The check gives up after three
 * failures, so that an election in etcd does not move the address. `nopreempt` leaves it where it works.
 */
export function keepalivedConfig({ address, masters }: VipConfig, own: VipMaster): string {
  const others = masters.filter((master) => master !== own.nodeAddress);
  // With no peer, keepalived would use multicast. A lone master sends to the VIP, which is itself.
  const peers = others.length > 0 ? others : [address];
  return `# Written by muster.
global_defs {
  vrrp_version 3
  vrrp_garp_master_refresh 60
  script_user root
  enable_script_security
}
vrrp_script api {
  script "/etc/muster/vip/check"
  interval 1
  timeout 5
  fall 3
  rise 1
  init_fail
}
vrrp_instance muster {
  state BACKUP
  nopreempt
  interface ${own.nodeInterface}
  virtual_router_id ${routerId(address)}
  priority ${Math.max(10, 250 - 30 * masters.indexOf(own.nodeAddress))}
  advert_int 0.5
  unicast_src_ip ${own.nodeAddress}
  check_unicast_src
  unicast_peer {
${peers.map((peer) => `    ${peer}`).join('\n')}
  }
  virtual_ipaddress {
    ${hostCidr(address)} dev ${own.vipInterface}
  }
  track_script {
    api
  }
}
`;
}

/** Its own process ID files keep it apart from the distribution's keepalived.service. */
export function keepalivedUnit(address: string, { vipInterface }: VipMaster): string {
  return `[Unit]
Description=The Kubernetes API's virtual IP, set up by muster
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
RuntimeDirectory=muster-vip
ExecStart=/usr/bin/env keepalived --dont-fork --vrrp --use-file /etc/muster/vip/keepalived.conf --pid /run/muster-vip/main.pid --vrrp_pid /run/muster-vip/vrrp.pid
ExecReload=/usr/bin/env bash -c 'kill -HUP $MAINPID'
# A keepalived that is killed leaves the address behind.
ExecStopPost=/usr/bin/env ip address flush to ${hostCidr(address)} dev ${vipInterface}
KillMode=mixed
TimeoutStopSec=10
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
`;
}

/** An address with no subnet of its own is never chosen as the source of the host's traffic. */
function hostCidr(address: string): string {
  return `${address}/${address.includes(':') ? 128 : 32}`;
}

/** Two clusters may share an ID, because each master listens only to its own peers. */
function routerId(address: string): number {
  return (createHash('sha256').update(address).digest().readUInt32BE() % 255) + 1;
}
