import type { DesiredCluster } from '../model/desired.js';
import { DEFAULT_SETTINGS } from '../model/settings.js';

/** A Clusterfile that an older muster recorded lacks the settings that have been added since. */
export function withDefaultSettings(desired: DesiredCluster): DesiredCluster {
  return { ...desired, settings: withDefaults(desired.settings, DEFAULT_SETTINGS) };
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function withDefaults<Value>(stored: Value | undefined, defaults: Value): Value {
  if (!isSection(stored) || !isSection(defaults)) return stored ?? defaults;
  const filled = Object.entries(defaults).map(([key, value]): [string, unknown] => [
    key,
    withDefaults(stored[key], value),
  ]);
  return { ...stored, ...Object.fromEntries(filled) };
}
