export const MAX_BYTES = 8 * 1024 * 1024;
export const MAX_HOSTS = 20_000;
/** Keys and values as written: room for the most hosts, each in a group with a login of its own. */
export const MAX_SCALARS = 25 * MAX_HOSTS;
/** Scalars, plus the punctuation, comments and line breaks between them. */
export const MAX_TOKENS = 6 * MAX_SCALARS;
/** Indicators such as `-`, `,` and `&a`. Each may cost as much as a value, and a real file has about one for each. */
export const MAX_INDICATORS_PER_SCALAR = 3;
export const SPARE_INDICATORS = 10_000;
export const MAX_DOCUMENTS = 2000;
/** Backslash escapes in double quotes. Each may produce an error. */
export const MAX_ESCAPES = 500_000;
/** Keys and values after all aliases are expanded. */
export const MAX_EXPANDED_NODES = 100 * MAX_HOSTS;
export const MAX_DEPTH = 64;
/** A file that is not a Clusterfile has an error on every line. */
export const MAX_ERRORS = 100;
/** Errors and warnings, with each repeat through an alias. Each may cost a search for the nearest spelling. */
export const MAX_FINDINGS = 25_000;
/** Over all groups, since each that has an `env` gets a copy of `spec.env`. */
export const MAX_VARIABLES = 100 * MAX_HOSTS;
