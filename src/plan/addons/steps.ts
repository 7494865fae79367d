import { advice, muster } from '../../model/advice.js';
import { traitsOf } from '../../model/step-traits.js';
import type { StepTarget } from '../../model/step.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type Inventory, isMaster, isWorking, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { type AddonChange, listAddonChanges } from './changes.js';

interface Installer {
  readonly target: StepTarget;
  /** Its own join, if it is new. */
  readonly join?: PendingStep;
}

/** Adds the steps of `network` and `addons`. They run one after another, from one master. */
export class AddonSteps {
  private readonly pending: AddonChange[];
  private last?: PendingStep;
  private isRefused = false;

  constructor(
    private readonly input: PlanInput,
    private readonly inventory: Inventory,
    private readonly builder: PlanBuilder,
  ) {
    this.pending = listAddonChanges(input);
  }

  /** A first network needs only one master, so that no other host's failure to join holds it up. */
  addFirstNetwork(): Dependencies {
    const hasNetwork = this.input.record.addons?.some(({ network, phase }) => network && phase !== 'installing');
    if (!hasNetwork && this.builder.steps.some(isJoin)) this.addNetwork([]);
    return [this.last];
  }

  /** Follows the joins, the cluster images' applications and, if `afterAll`, every other step of the plan. */
  addRest(afterAll: boolean): void {
    const earlier = this.builder.steps.filter((step) => afterAll || isJoin(step) || step.body.kind === 'application');
    this.addNetwork(earlier);
    const isNetworkNew = this.last !== undefined || this.input.record.addons?.some(({ phase }) => phase === 'applied');
    // A network that fails then gives its own reason, rather than that of the first add-on that needs it.
    if (isNetworkNew) this.addWait(earlier);
    const mayBringNetwork = this.pending.some(({ work }) => work.kind === 'install-addon');
    this.add(this.pending.splice(0), earlier);
    if (!isNetworkNew && this.needsWait(mayBringNetwork)) this.addWait(earlier);
  }

  private addNetwork(after: Dependencies): void {
    this.add(this.pending.splice(0, this.pending.filter(({ isNetwork }) => isNetwork).length), after);
  }

  private add(changes: readonly AddonChange[], after: Dependencies): void {
    const installer = this.findInstaller();
    const host = installer?.target.host ?? this.inventory.entries[0]?.address ?? '';
    for (const { work, problem } of changes) {
      if (problem) {
        this.builder.blockCluster(host, problem);
        this.isRefused = true;
      } else if (this.isRefused || !installer) {
        const message = `The add-on ${work.addon} waits for ${installer ? 'the one that is refused' : 'a master that muster can log in to'}.`;
        this.builder.blockCluster(host, { code: 'addon-waits', message, next: advice`Then run: ${muster('apply')}` });
      } else {
        this.last = this.builder.add({ ...work, ...installer.target }, [after, installer.join, this.last]);
      }
    }
  }

  private needsWait(mayBringNetwork: boolean): boolean {
    const { record, observed, desired } = this.input;
    const staying = new Set(desired.settings.addons?.map(({ name }) => name));
    const hasNetwork = record.addons?.some(
      ({ name, network, bringsNetwork }) => network ?? (bringsNetwork && staying.has(name)),
    );
    const nodesMayWait = this.builder.steps.some(isJoin) || this.stayingHosts().some(({ node }) => node?.lacksNetwork);
    return hasNetwork
      ? nodesMayWait || observed.addons?.lacksDns === true
      : nodesMayWait && (mayBringNetwork || this.isJoiningWithAddons());
  }

  /** The step then says that the Nodes lack a network, which a join says where there are no add-ons. */
  private isJoiningWithAddons(): boolean {
    return (this.input.desired.settings.addons ?? []).length > 0 && this.builder.steps.some(isJoin);
  }

  private addWait(after: Dependencies): void {
    const installer = this.findInstaller();
    if (!installer || this.isRefused) return;
    // A Node that is down for another reason is not the network's fault.
    const fit = this.stayingHosts()
      .filter(({ node }) => node?.ready || node?.lacksNetwork)
      .map(({ address }) => address);
    const nodes = [...new Set([...fit, ...this.builder.steps.filter(isJoin).map(({ body }) => body.host)])];
    const detail = 'until the Nodes and CoreDNS are Ready';
    this.last = this.builder.add({ kind: 'await-network', nodes, ...installer.target, detail }, [after, this.last]);
  }

  /** A master that stays, with a ready Node if there is one, or else the first that joins. */
  private findInstaller(): Installer | undefined {
    const masters = this.stayingHosts().filter((entry) => isMaster(entry) && entry.member?.healthy !== false);
    const staying = masters.find(({ node }) => node?.ready || node?.lacksNetwork) ?? masters[0];
    const reason = 'runs the add-on steps';
    if (staying) return { target: stepTarget(staying, reason) };
    const join = this.builder.steps.find((step) => isJoin(step) && 'role' in step.body && step.body.role === 'master');
    return (
      join && { target: stepTarget({ address: join.body.host, name: join.body.name, role: 'master' }, reason), join }
    );
  }

  private stayingHosts(): Inventory['entries'] {
    const leaving = new Set(
      this.builder.steps.flatMap(({ body }) => (traitsOf(body).membership === 'leaves' ? body.host : [])),
    );
    return this.inventory.entries
      .filter(isWorking)
      .filter(({ address, recorded, wanted }) => wanted?.role === recorded.role && !leaving.has(address));
  }
}

function isJoin({ body }: PendingStep): boolean {
  return traitsOf(body).membership === 'joins';
}
