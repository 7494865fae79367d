import type { Lab } from '../../../tools/lab/lab.js';

const INSTALL = 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends';
/** Scripts that turn a firewall on, with rules of the operator's own. */
export const UFW = `${INSTALL} ufw && ufw allow 22/tcp && ufw allow from 198.18.0.21 to any port 8081 && ufw --force enable`;
// Its rule is not permanent, so a plain reload would drop it.
export const FIREWALLD = `${INSTALL} firewalld && systemctl start firewalld && firewall-cmd --add-port 8081/tcp`;

export async function reaches(lab: Lab, from: number, to: number, port: number) {
  const connect = `timeout 2 bash -c ': < /dev/tcp/${lab.address(to)}/${port}'`;
  return (await lab.sh(from, connect, { reject: false })).exitCode === 0;
}
