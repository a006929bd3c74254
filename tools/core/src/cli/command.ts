import type { WinnodeError } from '../errors.js';
import type { Logger, ProgressEvent } from '../operation.js';

interface FlagValues {
  string: string | undefined;
  boolean: boolean;
  /** A whole number, zero or more. */
  integer: number | undefined;
  /** In milliseconds. */
  duration: number | undefined;
  /** The flag may be repeated. */
  list: string[];
}

/** A flag is declared by its camelCase name: `nodeName` is `--node-name` and WINNODE_NODE_NAME. */
export interface Flag {
  readonly type: keyof FlagValues;
  readonly describe: string;
  readonly alias?: string;
  readonly choices?: readonly string[];
  readonly required?: boolean;
  /** False for a flag that reads no variable, since scripts already set that one for other commands. */
  readonly variable?: false;
  /** For help only. The library applies it, so that a config file can come in between. */
  readonly defaultText?: string;
  /** The heading that help lists it under, such as `SSH` for "SSH flags". */
  readonly group?: string;
  /** What help calls its value, such as `FILE`. The default is N, DURATION, or the last word of its name. */
  readonly placeholder?: string;
}

export interface Positional {
  readonly describe: string;
  readonly optional?: boolean;
  /** Takes all that remain. */
  readonly variadic?: boolean;
}

export type Flags = Readonly<Record<string, Flag>>;
export type Positionals = Readonly<Record<string, Positional>>;

type FlagValue<F extends Flag> = F extends { choices: readonly (infer Choice)[] }
  ? F['type'] extends 'list'
    ? Choice[]
    : Choice | undefined
  : FlagValues[F['type']];

export type FlagArguments<F extends Flags> = {
  [Name in keyof F]: F[Name] extends { required: true }
    ? NonNullable<FlagValue<F[Name]>>
    : FlagValue<F[Name]>;
};

type PositionalArguments<P extends Positionals> = {
  [Name in keyof P]: P[Name] extends { variadic: true }
    ? string[]
    : P[Name] extends { optional: true }
      ? string | undefined
      : string;
};

/** It fits wherever a library takes OperationOptions or ChangeOptions. */
export interface CommandContext {
  readonly logger: Logger;
  readonly onProgress: (event: ProgressEvent) => void;
  /** Aborted by Ctrl-C, and by --timeout unless the command has `timeoutPerHost`. */
  readonly signal: AbortSignal;
  readonly dryRun: boolean;
  readonly json: boolean;
  readonly timeoutMs: number | undefined;
  /** The words after `--`. */
  readonly rest: readonly string[];
  /** The command's words as typed, for printing a command to try next. */
  readonly argv: readonly string[];
  /** Streams to the terminal, clear of the progress lines. With --json, stdout is for the result alone. */
  readonly write: (stream: 'stdout' | 'stderr', chunk: string | Uint8Array) => void;
  /** Prints an error that does not end the command, such as one host's, in the log's format. */
  readonly logError?: (error: WinnodeError) => void;
  /** For `Host.exec`, so that what `write` streams does not pile up in memory. */
  readonly backlog?: () => Promise<unknown> | undefined;
  /** Asks without echo. Undefined where there is no terminal. */
  readonly askSecret: ((question: string) => Promise<string>) | undefined;
  /** Throws NOT_CONFIRMED unless the user agrees or gave --yes. */
  readonly confirm: (question: string) => Promise<void>;
}

export interface CommandResult {
  changed: boolean;
  /** The other fields of the --json object. */
  data?: object;
  /** For stdout without --json. A string gets a final newline; bytes go as they are. */
  text?: string | Uint8Array;
  /** For a result that is printed although it is no success, as when one of many hosts failed. */
  error?: WinnodeError;
  /** The default is the error's, or 0. */
  exitCode?: number;
}

interface CommandDescription<P extends Positionals, F extends Flags> {
  /** One word, or a group and a word: `service ensure`. */
  readonly name: string;
  readonly summary: string;
  readonly details?: string;
  readonly positionals?: P;
  readonly flags?: F;
  /** Names the words after `--`, if the command takes any. */
  readonly rest?: string;
  /** Whole command lines that start with `winnode`. */
  readonly examples?: readonly string[];
  /** Adds --dry-run. */
  readonly changes?: boolean;
  /** Adds --yes. */
  readonly confirms?: boolean;
  /** The command applies `timeoutMs` itself, to each host. */
  readonly timeoutPerHost?: boolean;
  /** Its text is a report, whose advice is fitted to the install as hints are. Other text is printed as it is. */
  readonly advises?: boolean;
  /** The default of --log-format. */
  readonly logFormat?: 'text' | 'json';
}

export interface Command extends CommandDescription<Positionals, Flags> {
  run(args: Readonly<Record<string, unknown>>, context: CommandContext): Promise<CommandResult>;
}

/** `run` should import its library on demand, which keeps --help quick. */
export function defineCommand<
  const P extends Positionals = Record<never, never>,
  const F extends Flags = Record<never, never>,
>(
  command: CommandDescription<P, F> & {
    run(args: PositionalArguments<P> & FlagArguments<F>, context: CommandContext): Promise<CommandResult>;
  },
): Command {
  return command;
}

export interface Tool {
  readonly version: string;
  readonly commands: readonly Command[];
  /** A summary for each first word that several commands share. */
  readonly groups?: Readonly<Record<string, string>>;
}
