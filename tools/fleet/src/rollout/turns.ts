import { raceAbort, type WinnodeError } from '@winnode/core';

interface Ticket {
  index: number;
  /** Bringing it back takes no further node out, so it goes first, and even after a failure. */
  leftOut: boolean;
  granted: boolean;
  wake?: () => void;
}

/** Lets the hosts of one run go out of service in the order given, a few at a time. */
export class Turns {
  /** Hosts that may yet want a turn, in order. */
  private readonly undecided: Set<number>;
  private readonly tickets = new Map<number, Ticket>();
  private refusal: (() => WinnodeError) | undefined;

  constructor(
    private readonly size: number,
    hostCount: number,
    /** Nodes that are out of service. Any host that has not been looked at may be one of them. */
    private readonly unseen: Set<string>,
  ) {
    this.undecided = new Set(Array.from({ length: hostCount }, (_, index) => index));
  }

  queue(index: number, nodeName: string | undefined, leftOut: boolean): void {
    this.tickets.set(index, { index, granted: false, ...this.tickets.get(index), leftOut });
    this.decide(index, nodeName);
    this.throwIfStopped(index);
  }

  /** The host needs no turn, or has had it. */
  leave(index: number, nodeName: string | undefined): void {
    this.tickets.delete(index);
    this.decide(index, nodeName);
  }

  /** Takes no further node out. */
  stop(refusal: () => WinnodeError): void {
    this.refusal ??= refusal;
    for (const { leftOut, wake } of this.tickets.values()) if (!leftOut) wake?.();
  }

  has(index: number): boolean {
    this.throwIfStopped(index);
    return this.tickets.get(index)?.granted === true;
  }

  async wait(index: number, signal: AbortSignal): Promise<void> {
    const ticket = this.tickets.get(index);
    while (ticket && !this.has(index))
      await raceAbort(new Promise<void>((wake) => (ticket.wake = wake)), signal);
  }

  throwIfStopped(index: number): void {
    if (this.refusal && !this.tickets.get(index)?.leftOut) throw this.refusal();
  }

  private decide(index: number, nodeName = ''): void {
    this.undecided.delete(index);
    this.unseen.delete(nodeName);
    const tickets = [...this.tickets.values()].sort((one, other) => one.index - other.index);
    const [firstUndecided = Infinity] = this.undecided;
    const leftOut = tickets.filter((ticket) => ticket.leftOut);
    const mayMeetLeftOut = this.unseen.size > 0 && this.undecided.size > 0;
    const next =
      leftOut.length > 0 || mayMeetLeftOut ? leftOut : tickets.filter((each) => each.index < firstUndecided);
    const room = this.size - tickets.filter(({ granted }) => granted).length;
    for (const ticket of next.filter(({ granted }) => !granted).slice(0, room)) {
      ticket.granted = true;
      ticket.wake?.();
    }
  }
}
