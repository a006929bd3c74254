// What other tools' commands call. Like them, it loads the library only when it runs.
import type { Host } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { withLogin } from '../ssh-flags.js';
import type { HostArguments } from './flags.js';

/** As `withHost`, for a command with `hostFlags`: with -c, the name is looked up in that config. */
export async function withNamedHost<Result>(
  name: string,
  args: HostArguments,
  context: CommandContext,
  work: (host: Host) => Promise<Result>,
): Promise<Result> {
  const { chooseHost } = await import('./choose.js');
  const { target, login } = await chooseHost(name, args, context);
  return withLogin(target, login, work);
}

/** For a command with `manyHostFlags` and `timeoutPerHost`. `prepare` runs before any login, and gives the work for each host. */
export async function withNamedHosts(
  names: readonly string[],
  args: HostArguments,
  context: CommandContext,
  prepare: (chosen: {
    targets: string[];
    many: boolean;
  }) => Promise<(host: Host, context: CommandContext) => Promise<CommandResult>>,
): Promise<CommandResult> {
  const [{ chooseHosts }, { runOnHosts }] = await Promise.all([
    import('./choose.js'),
    import('./run-on-hosts.js'),
  ]);
  const choice = await chooseHosts(names, args, context);
  const work = await prepare({ targets: choice.hosts.map(({ target }) => target), many: choice.many });
  return runOnHosts(choice, context, ({ target, login }, own) =>
    withLogin(target, login, (host) => work(host, own)),
  );
}
