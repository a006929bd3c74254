import { resumeAfterDrop } from '@winnode/core';
import type { Change } from '../results.js';
import { ioOf, type Io } from '../session/io.js';
import { isLive, type Found } from '../survey/found.js';
import { flatten, type Course, type Details, type Step, type Work } from './step.js';

type Hook = 'stage' | 'finish' | 'undo' | 'undoInCluster';
type Planned<Want> = Omit<Work<unknown, Want>, 'all' | 'course' | 'stateOf'>;

/** A list of steps, planned for one host. */
export class Job<Want extends Found = Found> {
  readonly changes: Change[] = [];
  readonly details: Details = {};
  /** Without the steps that are skipped. */
  private readonly planned = new Map<Step<unknown, Want>, Planned<Want>>();

  private constructor(
    readonly want: Want,
    private readonly steps: readonly Step<unknown, Want>[],
  ) {}

  /** Its calls are made at once, so they share an exec with any that the caller makes beside it. */
  static async plan<Want extends Found>(
    io: Io,
    steps: readonly Step<unknown, Want>[],
    want: Want,
  ): Promise<Job<Want>> {
    const chosen = flatten(steps).filter(({ id }) => !io.session.skippedSteps?.includes(id));
    const states = await Promise.all(chosen.map(async (step) => step.inspect?.(io, want)));
    const job = new Job(want, steps);
    chosen.forEach((step, index) => job.add(step, states[index]));
    if (job.disrupts && isLive(want))
      job.changes.unshift({ step: 'drain', action: 'drain', subject: want.nodeName, text: 'drain the node' });
    return job;
  }

  get disrupts(): boolean {
    return this.changes.some(({ disrupts }) => disrupts);
  }

  get interrupts(): boolean {
    return this.changes.some(({ disrupts, interrupts }) => disrupts || interrupts);
  }

  async apply(io: Io, course: Course, steps: readonly Step<unknown, Want>[] = this.steps): Promise<void> {
    for (const step of steps) {
      const work = this.workOf(step, course);
      const inner = (signal = io.options.signal): Promise<void> =>
        this.apply(ioOf(io.session, io.run, { signal }), course, step.within ?? []);
      await (work && step.apply ? step.apply(this.ioFor(io, step), work, inner) : inner());
    }
  }

  /** One function for each step that has the hook, in the order of the list. Each goes on after a drop. */
  calls(hook: Hook, io: Io, course: Course): (() => Promise<void>)[] {
    return flatten(this.steps).flatMap((step) => {
      const work = this.workOf(step, course);
      if (!work || !step[hook]) return [];
      return () => resumeAfterDrop(io.host, io.options, async () => step[hook]?.(this.ioFor(io, step), work));
    });
  }

  async run(hook: Hook, io: Io, course: Course): Promise<void> {
    for (const call of this.calls(hook, io, course)) await call();
  }

  private add(step: Step<unknown, Want>, state: unknown): void {
    const { want, details } = this;
    const earlier = [...this.changes];
    const changes = (step.plan?.(want, state, earlier) ?? []).map((change) => ({ step: step.id, ...change }));
    this.planned.set(step, { want, state, earlier, changes });
    this.changes.push(...changes);
    const { services, ...rest } = step.report?.(want, state, earlier) ?? {};
    Object.assign(details, rest);
    // Each phase of services is a step of its own.
    if (services)
      details.services = { services: [...(details.services?.services ?? []), ...services.services] };
  }

  private workOf(step: Step<unknown, Want>, course: Course): Work<unknown, Want> | undefined {
    const planned = this.planned.get(step);
    const stateOf = <Other>(other: Step<Other, Want>): Other | undefined =>
      this.planned.get(other)?.state as Other | undefined;
    return planned && { ...planned, all: this.changes, course, stateOf };
  }

  private ioFor({ session, run, options }: Io, { id }: Step<unknown, Want>): Io {
    return ioOf(session, run, { signal: options.signal, stepId: id });
  }
}
