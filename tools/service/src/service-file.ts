import {
  labelOf,
  parseYaml,
  readText,
  validate,
  type ServiceDefinition,
  type TextSource,
} from '@winnode/core';
import { checkServiceDefinitions } from './check.js';

const what = 'The service file';

/** Reads `{"version": 1, "services": [...]}` as JSON or YAML, and checks the definitions. */
export async function readServiceFile(source: TextSource): Promise<ServiceDefinition[]> {
  const label = labelOf(source, what);
  const content = await parseYaml(await readText(source, what), label);
  const { z } = await import('zod');
  const service = z.strictObject({
    name: z.string(),
    exe: z.string(),
    args: z.array(z.string()).optional(),
    description: z.string().optional(),
    start: z.enum(['auto', 'demand']).optional(),
    dependsOn: z.array(z.string()).optional(),
    env: z.record(z.string(), z.string()).optional(),
    allowPorts: z.array(z.number()).optional(),
    restartAfterMs: z.array(z.number()).optional(),
    logFile: z.string().optional(),
    startUpLog: z.strictObject({ begins: z.string(), ends: z.string() }).optional(),
    reads: z.array(z.string()).optional(),
  });
  const file = z.strictObject({ version: z.literal(1), services: z.array(service) });
  const hint =
    'It should hold {"version": 1, "services": [{"name": ..., "exe": ...}]}, as `winnode render` writes it.';
  const { services } = validate(file, content, label, hint);
  checkServiceDefinitions(services);
  return services;
}
