import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import type { Role } from '../../src/model/desired.js';
import { DEFAULTS, toDocuments } from './model/settings.js';
import { Site } from './model/site.js';

const parsed = new Map<string, ReturnType<typeof parseClusterfile>>();
const MAX_CACHED = 5000;

/** A Clusterfile in memory. The operator edits its fields, and muster reads and edits its text. */
export class Clusterfile {
  readonly roles = new Map<string, Role>();
  settings = DEFAULTS;
  /** What muster wrote, which stands until the operator changes a field. */
  private written?: { text: string; rendered: string };

  constructor(
    private readonly site: Site,
    readonly path: string,
    private readonly failover?: { powerOffCommand: string },
  ) {}

  read() {
    const rendered = this.render();
    return rendered === this.written?.rendered ? this.written.text : rendered;
  }

  write(text: string) {
    this.roles.clear();
    for (const { address, role } of this.parse(text).cluster.hosts) this.roles.set(address, role);
    this.written = { text, rendered: this.render() };
  }

  /** Takes the other's content, as a checkout does. */
  copy({ roles, settings }: Pick<Clusterfile, 'roles' | 'settings'>) {
    this.roles.clear();
    for (const [address, role] of roles) this.roles.set(address, role);
    this.settings = settings;
  }

  parse(text = this.read()) {
    if (parsed.size > MAX_CACHED) parsed.clear();
    if (!parsed.has(text)) parsed.set(text, parseClusterfile(text, this.path));
    return parsed.get(text);
  }

  private render() {
    const hosts = [...this.roles].map(
      ([address, role]) =>
        `    - ips: [${address}]\n      roles: [${role}]\n      ssh: { passwd: ${this.site.at(address).password} }\n`,
    );
    const documents = [
      `apiVersion: apps.sealos.io/v1beta1\nkind: Cluster\nmetadata: { name: prod }\nspec:\n  hosts:\n${hosts.join('')}`,
      this.failover &&
        `apiVersion: muster/v1\nkind: Settings\nfailover: ${JSON.stringify({ enabled: true, ...this.failover })}\n`,
      ...toDocuments(this.settings),
    ];
    return documents.filter(Boolean).join('---\n');
  }
}
