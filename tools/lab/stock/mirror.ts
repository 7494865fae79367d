import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { chartVersions, greeterChart } from '../addons/addons.js';
import { type Build, ensureBuild } from '../cache.js';
import { inNamespace, nft } from '../network.js';
import { Site } from '../site.js';
import type { VmBuild } from '../vm/build.js';
import { pushProxyImage } from '../vm/proxy-image.js';
import { ensureMirroredKubernetes, type StockBuild, type Versions } from './build.js';

const filesPort = 8080;
const registryPort = 5000;
const startTimeoutMs = 60_000;

/** What stands in for the internet, at the operator's address: release files, packages, charts and a registry. */
export class Mirror {
  /** `https://HOST/PATH` is served as `url/HOST/PATH`. */
  readonly url: string;
  /** Has each image under its name without the registry's host. It takes pushes, and asks for no login. */
  readonly registryUrl: string;
  readonly chartRepository: string;
  readonly versions: Versions;
  /** A helm for the operator's side, to use with `run`. */
  readonly helmPath: string;

  constructor(
    private readonly site: Site,
    private readonly build: Build,
    private readonly stock: StockBuild,
    private readonly vm?: VmBuild,
  ) {
    this.url = `http://${site.endpoint(1, filesPort)}`;
    this.registryUrl = `http://${site.endpoint(1, registryPort)}`;
    this.chartRepository = `${this.url}/charts`;
    this.versions = stock.versions;
    this.helmPath = stock.helm;
  }

  /** The Settings keys with which muster installs from here. */
  settings(kubernetes = this.build.kubernetes) {
    const { containerd, runc, cniPlugins } = this.versions;
    const mirrored = () => ({ mirrors: [this.registryUrl] });
    return {
      install: { kubernetes: `v${kubernetes}`, versions: { containerd, runc, cniPlugins }, mirror: this.url },
      registries: { 'registry.k8s.io': mirrored(), 'lab.invalid': mirrored() },
    };
  }

  /** Where the file that is served as `url/path` lies on this machine. */
  pathOf(path: string): string {
    return this.at('files', path);
  }

  /** The packaged chart `greeter`, as a file on this machine. */
  chartPath(version: (typeof chartVersions)[number]): string {
    return this.pathOf(`charts/greeter-${version}.tgz`);
  }

  /** Adds the release files and images of another version, which is built unless it is cached. */
  async addKubernetes(version: string): Promise<void> {
    await this.addBuild(await ensureBuild(version));
  }

  /** Serves `content` as `url/path`, in this lab only, in place of what was there. */
  async publish(path: string, content: string | Uint8Array): Promise<void> {
    // What was there may be a link into the cache, which every lab shares.
    await rm(this.pathOf(path), { force: true });
    await mkdir(dirname(this.pathOf(path)), { recursive: true });
    await writeFile(this.pathOf(path), content);
  }

  /** Every request for a file so far, with the address that it came from. */
  async requests(): Promise<{ from: string; path: string }[]> {
    const log = await readFile(this.at('files.log'), 'utf8');
    return [...log.matchAll(/^\[?(.+?)\]?:\d+: url:\/(.*)$/gm)].map(([, from, path]) => ({ from: from!, path: path! }));
  }

  /** Refuses the operator and the hosts until `heal`: no file, package, chart or image can be had. */
  cut(): Promise<void> {
    const rule = `tcp dport { ${filesPort}, ${registryPort} } reject with tcp reset`;
    return nft(this.site, `table inet mirror { chain input { type filter hook input priority 0; ${rule}; }; }`);
  }

  heal(): Promise<void> {
    // nft refuses to delete what is absent.
    return nft(this.site, 'add table inet mirror; delete table inet mirror');
  }

  /** The servers end with the lab, as does every process in the operator's namespace. */
  async start(): Promise<void> {
    await mkdir(this.at());
    await execa`cp --recursive --symbolic-link ${this.stock.files} ${this.at('files')}`;

    const registry = {
      version: '0.1',
      storage: { filesystem: { rootdirectory: this.at('registry') } },
      http: { addr: `:${registryPort}` },
    };
    await writeFile(this.at('registry.yml'), stringify(registry));
    const httpd = [join(this.build.rootfs, 'usr/bin/busybox'), 'httpd', '-f', '-vv', '-h', this.at('files')];
    await Promise.all([
      this.serve('files', filesPort, [...httpd, '-p', this.site.endpoint(1, filesPort)]),
      this.serve('registry', registryPort, ['docker-registry', 'serve', this.at('registry.yml')]),
    ]);
    await Promise.all([this.addBuild(this.build), this.addCharts()]);
  }

  private async addBuild(build: Build): Promise<void> {
    await execa`cp --archive --force ${await ensureMirroredKubernetes(build)}/. ${this.at()}`;
    if (this.vm) await pushProxyImage(this.site, registryPort, build, this.vm);
  }

  private async addCharts(): Promise<void> {
    const charts = this.pathOf('charts');
    for (const version of chartVersions) {
      await execa`${this.helmPath} package ${greeterChart} --version ${version} --destination ${charts}`;
    }
    await execa`${this.helmPath} repo index ${charts}`;
  }

  private async serve(name: string, port: number, command: string[]): Promise<void> {
    const log = this.at(`${name}.log`);
    const inside = inNamespace(this.site.operator);
    await execa({ stdio: 'ignore' })`${inside} sh -c ${'setsid --fork "$@" >> "$0" 2>&1'} ${log} ${command}`;

    const deadline = Date.now() + startTimeoutMs;
    while ((await execa`${inside} ss --no-header --listening --tcp sport = :${port}`).stdout === '') {
      if (Date.now() > deadline) throw new Error(`The ${name} server did not start:\n${await readFile(log, 'utf8')}`);
      await sleep(100);
    }
  }

  private at(...names: string[]): string {
    return join(this.site.directory, 'mirror', ...names);
  }
}
