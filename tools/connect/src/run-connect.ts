import { resumeAfterDrop, runStep, type Cloud } from '@winnode/core';
import { formatTable, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { inspectCloudName } from './cloud-name.js';
import { factRows, inspectFacts } from './facts.js';
import { chooseHost } from './hosts/choose.js';
import type { HostArguments } from './hosts/flags.js';
import { withLogin } from './ssh-flags.js';

export async function runConnect(
  name: string,
  args: HostArguments & { cloud?: Cloud },
  context: CommandContext,
): Promise<CommandResult> {
  const { target, login } = await chooseHost(name, args, context);
  const facts = await withLogin(target, login, (host) =>
    runStep(target, 'read facts', context, () =>
      resumeAfterDrop(host, context, async () => {
        const [own, cloudName] = await Promise.all([
          inspectFacts(host, context),
          inspectCloudName(host, args.cloud, context),
        ]);
        return { ...own, ...(cloudName && { cloudName }) };
      }),
    ),
  );
  return { changed: false, data: { target, facts }, text: formatTable(factRows(facts)) };
}
