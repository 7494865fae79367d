/** Every flag of every command. Each command declares those that apply to it. */
export interface Options {
  readonly file?: string;
  readonly cluster?: string;
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly yes?: boolean;
  readonly dryRun?: boolean;

  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly env?: readonly string[];
  readonly configFile?: readonly string[];

  readonly plainHttp?: readonly string[];
  readonly registryCa?: string;
  readonly pull?: boolean;

  readonly lockTimeout?: number;
  readonly trustState?: 'local' | 'cluster';
  readonly upToDate?: boolean;

  readonly ssh?: 'builtin' | 'system';
  readonly strictHostKeys?: boolean;
  readonly parallel?: number;
  readonly connectTimeout?: number;
  readonly user?: string;
  readonly passwd?: string;
  readonly pk?: string;
  readonly pkPasswd?: string;
  readonly port?: number;
  readonly acceptNewHostKey?: readonly string[];

  readonly drainTimeout?: number;
  readonly deleteLocalData?: boolean;
  readonly ignoreBudgets?: boolean;
  readonly waitForReplacements?: boolean;

  readonly force?: boolean;
  readonly forceRemove?: readonly string[];
  readonly allowMassRemoval?: boolean;
  readonly rejoin?: readonly string[];

  readonly out?: string;
  readonly offline?: boolean;
  readonly detailedExitcode?: boolean;
  readonly with?: string;
  readonly liftFence?: boolean;
  readonly from?: string;
  readonly dead?: readonly string[];
  readonly output?: string;
  readonly host?: string;
  readonly last?: number;
  readonly once?: boolean;
  readonly interval?: number;
  readonly seal?: boolean;
  readonly warn?: number;
  readonly sealos?: string;

  readonly masters?: readonly string[];
  readonly nodes?: readonly string[];
  readonly cmd?: readonly string[];
  readonly roles?: readonly string[];
  readonly ips?: readonly string[];
  readonly altNames?: readonly string[];
  readonly timeout?: number;
}

export const DEFAULT_FILE = 'Clusterfile';
export const DEFAULT_PARALLEL = 32;
export const DEFAULT_CONNECT_TIMEOUT_MS = 3000;
