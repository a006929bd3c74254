import { resumeAfterDrop, runStep, type Cloud } from '@winnode/core';
import { formatTable, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { inspectCloudName } from './cloud-name.js';
import { factRows, inspectFacts } from './facts.js';
import { withHost, type SshArguments } from './ssh-flags.js';

export async function runConnect(
  target: string,
  args: SshArguments & { cloud?: Cloud },
  context: CommandContext,
): Promise<CommandResult> {
  const facts = await withHost(target, args, context, (host) =>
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
