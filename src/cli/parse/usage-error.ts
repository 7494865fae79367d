/** Rewords what commander says of a command line that it cannot read. */
export function rewordUsageError(text: string): string {
  // The value of a mistyped flag may be a password.
  const withoutValue = text.replace(/^(error: unknown option '(?:--[^=]*(?==)|-[^-]))[^]*'/, "$1'");
  const wantsFile = /^error: too many arguments for '(validate|plan)'/.test(text);
  return wantsFile ? `${withoutValue}A Clusterfile is named with -f.\n` : withoutValue;
}
