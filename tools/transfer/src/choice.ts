/** All in milliseconds. A stage that has not been measured yet costs nothing. */
export interface Costs {
  /** To send what is left, all of it plain. */
  link: number;
  /** To compress all of it on this machine. */
  compress: number;
  /** What unpacking all of it would add to the host's time. */
  unpack: number;
  /** To write and hash it on the host, however it travels. */
  store: number;
  /** The work that the link and the host have been given already. */
  linkBacklog: number;
  hostBacklog: number;
}

const steps = 20;
/** Measurements are rough, and other people use the link too, so a near tie goes to compressing. */
const tolerance = 1.1;

/**
 * The part of what is left to send compressed, from 0 to 1. The client, the link and the host work side by side, so
 * the slowest sets the time, and a mix can beat both extremes. `ratio` is the compressed size over the plain one.
 */
export function compressedShare(costs: Costs, ratio: number): number {
  const timeWith = (share: number): number =>
    Math.max(
      costs.compress * share,
      costs.linkBacklog + costs.link * (1 - share + share * ratio),
      costs.hostBacklog + costs.store + costs.unpack * share,
    );
  const times = Array.from({ length: steps + 1 }, (_, step) => timeWith(step / steps));
  const goodEnough = Math.min(...times) * tolerance;
  return times.findLastIndex((time) => time <= goodEnough) / steps;
}
