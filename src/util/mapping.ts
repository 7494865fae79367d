type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Mappings are merged key by key. Any other value of `over`, a list included, replaces that of `base`. */
export function mergeMappings(base: Mapping, over: Mapping = {}): Mapping {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const below = base[key];
    return [key, isMapping(below) && isMapping(value) ? mergeMappings(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
