// A port of part of treeviz/drawing/geometry.py, which explains it.

import { centres } from "./layout.js";

/** As Python rounds: a half goes to the even number. @param {number} number */
function rounded(number) {
  const near = Math.round(number);
  return near - number === 0.5 && near % 2 ? near - 1 : near;
}

export class Arrangement {
  /**
   * @param {Part[]} pills @param {Part[]} bodies @param {number[]} parents
   * @param {number[]} bundles @param {Settings} settings @param {number} lead room before the first
   */
  constructor(pills, bodies, parents, bundles, settings, lead) {
    const { sideways, alignLeaves, siblingGap, pillGap, levelGap } = settings;
    const [across, along] = sideways ? [1, 0] : [0, 1];
    const breadths = bodies.map((body, at) => Math.max(pills[at][across], body[across]));
    this.pills = pills;
    this.bodies = bodies;
    this.settings = settings;
    this.lengths = bodies.map((body) => body[along]);
    this.centre = centres(parents, breadths, siblingGap, !alignLeaves).map((own) => own + lead);
    const level = (this.level = [0]);
    for (let at = 1; at < parents.length; at++) level.push(level[parents[at]] + 1);
    const depth = (this.depth = level.reduce((a, b) => Math.max(a, b)));
    this.seat = level.map((own, at) => (alignLeaves && parents[at + 1] !== at ? depth : own));
    this.pillSeat = settings.isTable ? level : this.seat; // a row's pill stays by its split

    const [gaps, leads, lengths] = [0, 1, 2].map(() => new Float64Array(depth + 1));
    this.seat.forEach((seat, at) => {
      lengths[seat] = Math.max(lengths[seat], this.lengths[at]);
      if (!at) return;
      const reach = Math.abs(this.centre[at] - this.centre[parents[at]]);
      const wanted = levelGap + Math.min(reach / 14, 70) + 0.7 * bundles[parents[at]];
      gaps[level[at]] = Math.max(gaps[level[at]], rounded(wanted));
      leads[this.pillSeat[at]] = Math.max(leads[this.pillSeat[at]], pills[at][along] + pillGap);
    });
    this.gapStart = new Float64Array(depth + 1);
    this.gapEnd = new Float64Array(depth + 1);
    this.start = new Float64Array(depth + 1);
    let position = 0;
    gaps.forEach((gap, at) => {
      this.gapStart[at] = position;
      this.gapEnd[at] = position + gap;
      this.start[at] = position + gap + leads[at];
      position += gap + leads[at] + lengths[at];
    });
    const breadth = this.centre.reduce((far, own, at) => Math.max(far, own + breadths[at] / 2), 0);
    this.width = sideways ? position : breadth;
    this.height = sideways ? breadth : position;
  }

  /** @param {number} at */
  begins(at) {
    return this.start[this.seat[at]];
  }

  /** @param {number} at */
  ends(at) {
    return this.begins(at) + this.lengths[at];
  }

  /** @param {number} at */
  body(at) {
    return this.centred(this.bodies[at], at, this.begins(at));
  }

  /** @param {number} at */
  pill(at) {
    const { sideways, pillGap } = this.settings;
    const pill = this.pills[at];
    return this.centred(pill, at, this.start[this.pillSeat[at]] - pillGap - pill[sideways ? 0 : 1]);
  }

  /** @param {Part} part @param {number} at @param {number} along @returns {Box} */
  centred(part, at, along) {
    const [width, height] = part;
    return this.settings.sideways
      ? { x: along, y: rounded(this.centre[at] - height / 2), width, height }
      : { x: rounded(this.centre[at] - width / 2), y: along, width, height };
  }
}
