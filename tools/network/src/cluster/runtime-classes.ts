// With one of these, a pod needs neither a node selector nor a toleration.
import { ensureEdit, type Edit } from './edits.js';
import type { Survey } from './survey.js';

const builds = { 2019: 17763, 2022: 20348, 2025: 26100 };
// Any other taint is there to keep pods away, so tolerating it is left to the pod.
const defaultTaint = { key: 'os', value: 'Windows', effect: 'NoSchedule' };

/** One that exists is its owner's to change. */
export async function runtimeClassEdits(survey: Survey): Promise<Edit[]> {
  const api = 'node.k8s.io/v1';
  const existing = await survey.list<{ metadata: { name: string } }>(`/apis/${api}/runtimeclasses`);
  return Object.entries(builds).flatMap(([year, build]) => {
    const name = `windows-${year}`;
    if (existing.some(({ metadata }) => metadata.name === name)) return [];
    const nodeSelector = {
      'kubernetes.io/os': 'windows',
      'node.kubernetes.io/windows-build': `10.0.${build}`,
    };
    return ensureEdit({ api, kind: 'RuntimeClass', name }, undefined, {
      text: `Place pods on Windows Server ${year}`,
      patch: { handler: 'runhcs-wcow-process', scheduling: { nodeSelector, tolerations: [defaultTaint] } },
    });
  });
}
