// The one way in which any verb changes a host.
import { resumeAfterDrop } from '@winnode/core';
import type { HostRun } from '../hosts/host-run.js';
import type { Action, HostOutcome } from '../results.js';
import type { Rollout } from '../rollout/rollout.js';
import type { Slot } from '../rollout/slot.js';
import { ioOf, type Io, type Session } from '../session/io.js';
import { isEstablished, isLive, type Found } from '../survey/found.js';
import { recordFailure, recordSuccess } from './events.js';
import type { Job } from './job.js';
import {
  cordonReason,
  previewTakingOut,
  putBack,
  putBackDuringWatch,
  takeOut,
  wasReady,
} from './out-of-service.js';
import { putBackAfter, recoverFromChange, recoverFromDrain, staysOut } from './recover.js';
import { has, type Course } from './step.js';

export interface Verb<Want extends Found, Outcome extends HostOutcome> {
  /** Names the cordon and the slot. */
  purpose: string;
  look(io: Io): Promise<Job<Want>>;
  /** Throws for a plan that must not be carried out. */
  refuse?(io: Io, job: Job<Want>): void;
  /** The host is left as it is, even if an earlier run took it out of service. */
  passesOver?(job: Job<Want>): boolean;
  /** Work that is no change, such as clearing leftovers. */
  hasChores?(job: Job<Want>): boolean;
  /** Whether a failure is rolled back. */
  reverts?(job: Job<Want>): boolean;
  /** The node leaves the cluster, so it is not put back. */
  removes?: boolean;
  /** Runs in place of the steps for a host that needs nothing. */
  confirm?(io: Io, job: Job<Want>, course: Course): Promise<void>;
  outcome(io: Io, job: Job<Want>, course: Course): Outcome & { action: Action };
}

class HostChange<Want extends Found, Outcome extends HostOutcome> {
  private job!: Job<Want>;
  private course!: Course;
  /** An earlier run took the node out of service, and did not bring it back. */
  private holdsSlot = false;
  private hasBegun = false;

  constructor(
    private readonly verb: Verb<Want, Outcome>,
    private readonly session: Session,
    private readonly run: HostRun,
    private readonly rollout: Rollout,
  ) {}

  /** A new one each time, as a rollback gets a new signal and a wait a new connection. */
  private get io(): Io {
    return ioOf(this.session, this.run);
  }

  async perform(): Promise<Outcome> {
    const { verb, run, rollout } = this;
    await this.look();
    if (run.options.dryRun) {
      if (this.needsTurn) rollout.foresee(run, this.isLeftOut);
      if (has(this.job.changes, 'drain')) await previewTakingOut(this.io, this.job.want);
      return verb.outcome(this.io, this.job, this.course);
    }
    try {
      if (this.hasWork) await this.changeInTurn();
      else await run.host.clearDeadLease(run.options);
      rollout.leave(run);
      if (!this.hasWork) await verb.confirm?.(this.io, this.job, this.course);
    } catch (error) {
      if (this.isLeftOut && !this.hasBegun)
        staysOut(run, this.job.want.nodeName, 'its earlier change is still unfinished');
      await recordFailure(this.io, this.course.node, error);
      throw error;
    }
    const outcome = verb.outcome(this.io, this.job, this.course);
    await recordSuccess(this.io, this.course.node, outcome);
    return outcome;
  }

  private get hasWork(): boolean {
    if (this.verb.passesOver?.(this.job)) return false;
    return this.job.changes.length > 0 || this.holdsSlot || (this.verb.hasChores?.(this.job) ?? false);
  }

  private get isLeftOut(): boolean {
    const { want } = this.job;
    if (this.verb.passesOver?.(this.job)) return false;
    return this.holdsSlot || (isEstablished(want) && want.node.cordonedFor !== undefined);
  }

  private get needsTurn(): boolean {
    return this.isLeftOut || (isEstablished(this.job.want) && this.job.interrupts);
  }

  private async look(): Promise<void> {
    const { verb, run, io } = this;
    const job = (this.job = await resumeAfterDrop(io.host, io.options, () => verb.look(io)));
    const { want, changes } = job;
    this.course = {
      revertible: verb.reverts?.(job) ?? false,
      mustBeReady: wasReady(want, has(changes, 'files', 'finish')),
      node: want.node,
    };
    run.showPlan(changes, job.details);
    if (io.options.dryRun) run.note(changes);
    verb.refuse?.(io, job);
    this.holdsSlot = want.node !== undefined && (await this.rollout.isHeld(io, want.nodeName));
  }

  /** No lease or connection is held while other hosts have their turn, so that two runs cannot block each other. */
  private async changeInTurn(): Promise<void> {
    const { run, rollout } = this;
    const visit = async (isOutOfDate: boolean): Promise<boolean> => {
      if (isOutOfDate) await this.look();
      if (this.hasWork && this.needsTurn) rollout.queue(run, this.isLeftOut);
      else rollout.leave(run);
      if (!this.hasWork) return true;
      await this.job.run('stage', this.io, this.course);
      if (!this.needsTurn) await this.carryOut();
      else if (rollout.hasTurn(run)) await this.carryOutInSlot();
      else return false;
      return true;
    };
    for (
      let again = false;
      !(await run.host.withLease(run.options, (waited) => visit(again || waited)));
      again = true
    ) {
      await rollout.waitForTurn(this.io);
      await run.connect();
    }
  }

  private carryOutInSlot(): Promise<void> {
    const { want } = this.job;
    const claim = {
      node: want.nodeName,
      purpose: this.verb.purpose,
      live: isLive(want),
      leftOut: this.isLeftOut,
    };
    return this.rollout.inSlot(this.io, claim, async (slot) => {
      if (slot?.waited) {
        await this.look();
        await this.job.run('stage', this.io, this.course);
      }
      await this.carryOut(slot);
    });
  }

  private carryOut(slot?: Slot): Promise<void> {
    const { guard = (work): Promise<void> => work() } = this.session.options;
    return guard(() => this.change(slot), {
      target: this.run.entry.target,
      outOfService: slot !== undefined,
    });
  }

  private async change(slot?: Slot): Promise<void> {
    const { verb, run, job, course } = this;
    const { want } = job;
    const reason = cordonReason(verb.purpose, course.mustBeReady);
    this.hasBegun = true;
    if (slot) slot.cordoned = want.node?.cordonedFor !== undefined;
    if (slot && job.disrupts) {
      try {
        slot.cordoned = await takeOut(this.io, want, reason);
      } catch (error) {
        throw await recoverFromDrain(this.io, job, error);
      }
    }
    run.note(job.changes);
    try {
      const { io } = this;
      // A live node keeps the plan that its slot and its drain were for.
      await resumeAfterDrop(io.host, io.options, async (attempt) =>
        (attempt === 1 || course.revertible ? job : await verb.look(io)).apply(io, course),
      );
      if (slot && course.watch) await putBackDuringWatch(io, want, reason, course.watch, slot);
      else await course.watch;
    } catch (error) {
      throw await recoverFromChange(this.io, job, course, error, slot);
    }
    try {
      await job.run('finish', this.io, course);
      if (!verb.removes) await putBack(this.io, want.nodeName);
    } catch (error) {
      // The node works, so only its cordon is left to deal with.
      throw await putBackAfter(this.io, want.nodeName, error);
    }
  }
}

/** Looks, stages, waits for the node's turn and for a slot, drains, applies, and then puts back or rolls back. */
export function changeHost<Want extends Found, Outcome extends HostOutcome>(
  verb: Verb<Want, Outcome>,
  session: Session,
  run: HostRun,
  rollout: Rollout,
): Promise<Outcome> {
  return new HostChange(verb, session, run, rollout).perform();
}
