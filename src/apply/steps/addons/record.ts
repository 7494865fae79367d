import type { InstalledAddon } from '../../../model/addon.js';
import type { StepContext } from '../../step-context.js';

export function recordedAddon(name: string, { record }: StepContext): InstalledAddon | undefined {
  return record.addons?.find((addon) => addon.name === name);
}

/** Keeps its place in the order, and who added it. */
export function saveAddon(addon: InstalledAddon, { record, session }: StepContext): Promise<void> {
  const addons = [...(record.addons ?? [])];
  const index = addons.findIndex(({ name }) => name === addon.name);
  addons[index < 0 ? addons.length : index] = { ...addon, addedBy: addons[index]?.addedBy };
  return session.store.change({ fields: { addons } });
}

export function forgetAddon(name: string, { record, session }: StepContext): Promise<void> {
  const addons = record.addons?.filter((addon) => addon.name !== name);
  return session.store.change({ fields: { addons: addons?.length ? addons : undefined } });
}
