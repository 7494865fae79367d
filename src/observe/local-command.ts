/** Runs a command of the operator's on their own machine. Returns how it failed, if it did, but never its output. */
export async function runLocally(
  command: string,
  env: Readonly<Record<string, string>>,
  timeoutMs: number,
  abandoned?: AbortSignal,
): Promise<string | undefined> {
  const { execa } = await import('execa');
  const subprocess = execa(command, {
    shell: true,
    env: { ...env, MUSTER_STATE_KEY: undefined },
    // Its text and its output may hold the password of a management controller.
    stdio: 'ignore',
    detached: true,
    timeout: timeoutMs,
    cancelSignal: abandoned,
    killSignal: 'SIGKILL',
    reject: false,
  });
  const { failed, timedOut, isCanceled, signal, exitCode } = await subprocess;
  if (!timedOut && !isCanceled) return failed ? `ended with ${signal ?? `exit code ${exitCode}`}` : undefined;
  if (subprocess.pid !== undefined) killGroup(subprocess.pid);
  return timedOut ? 'ran out of time' : 'was stopped';
}

/** Kills the command's children too, so that none powers a host off after we have given up. */
function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // The group has no process left.
  }
}
