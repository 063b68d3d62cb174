// A port of part of treeviz/drawing/geometry.py, which explains it.

/** @typedef {[low: number[], lowShift: number, high: number[], highShift: number]} Contour */

/**
 * Where each box's centre lies across its level, with the first box's edge at 0.
 * @param {number[]} parents @param {number[]} breadths @param {number} gap @param {boolean} nest
 */
export function centres(parents, breadths, gap, nest) {
  const children = parents.map(() => /** @type {number[]} */ ([]));
  for (let node = 1; node < parents.length; node++) children[parents[node]].push(node);
  let offsets = pack(children, breadths, gap, nest);
  if (children.some((own) => own.length > 2)) {
    const mirrored = pack(children.map((own) => own.toReversed()), breadths, gap, nest);
    offsets = offsets.map((offset, node) => (offset - mirrored[node]) / 2);
  }
  for (let node = 1; node < parents.length; node++) offsets[node] += offsets[parents[node]];
  const edge = offsets.reduce((low, at, node) => Math.min(low, at - breadths[node] / 2), Infinity);
  return offsets.map((centre) => centre - edge);
}

/**
 * Each node's offset from its parent.
 * @param {number[][]} children @param {number[]} breadths @param {number} gap @param {boolean} nest
 */
function pack(children, breadths, gap, nest) {
  const offsets = children.map(() => 0);
  /** @type {Contour[]} */
  const contours = new Array(children.length);
  for (let node = children.length - 1; node >= 0; node--) {
    const half = breadths[node] / 2;
    const own = children[node];
    if (!own.length) {
      contours[node] = [[-half], 0, [half], 0];
      continue;
    }
    let [low, lowShift, high, highShift] = contours[own[0]];
    let place = 0;
    for (const child of own.slice(1)) {
      const [nextLow, nextLowShift, nextHigh, nextHighShift] = contours[child];
      place = overlap(high, nextLow) + highShift - nextLowShift + gap;
      offsets[child] = place;
      [low, lowShift] = cover(low, lowShift, nextLow, nextLowShift + place);
      [high, highShift] = cover(nextHigh, nextHighShift + place, high, highShift);
    }
    for (const child of own) offsets[child] -= place / 2;
    lowShift -= place / 2;
    highShift -= place / 2;
    if (nest) {
      low.push(-half - lowShift);
      high.push(half - highShift);
    } else {
      low = [Math.min(low[0], -half - lowShift)];
      high = [Math.max(high[0], half - highShift)];
    }
    contours[node] = [low, lowShift, high, highShift];
  }
  return offsets;
}

/** @param {number[]} high @param {number[]} low */
function overlap(high, low) {
  let most = -Infinity;
  for (let up = Math.min(high.length, low.length); up > 0; up--) {
    most = Math.max(most, high[high.length - up] - low[low.length - up]);
  }
  return most;
}

/**
 * @param {number[]} outer @param {number} outerShift
 * @param {number[]} inner @param {number} innerShift
 * @returns {[number[], number]}
 */
function cover(outer, outerShift, inner, innerShift) {
  const start = inner.length - outer.length;
  if (start <= 0) return [outer, outerShift];
  outer.forEach((edge, at) => (inner[start + at] = edge + outerShift - innerShift));
  return [inner, innerShift];
}
