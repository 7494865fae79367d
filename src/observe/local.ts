/** Runs a command of the operator's on their own machine. Returns how it failed, if it did, but never its output. */
export async function runLocally(
  command: string,
  env: Readonly<Record<string, string>>,
  timeoutMs: number,
): Promise<string | undefined> {
  const { execa } = await import('execa');
  // Its text and its output may hold the password of a management controller.
  const result = await execa(command, { shell: true, env, timeout: timeoutMs, stdio: 'ignore', reject: false });
  if (!result.failed) return undefined;
  return result.timedOut ? 'ran out of time' : `ended with ${result.signal ?? `exit code ${result.exitCode}`}`;
}
