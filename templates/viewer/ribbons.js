// A port of part of treeviz/drawing/geometry.py, which explains it.

const VERBS = ["M", "L", "C", " ", " ", "L", "C", " ", " ", "L"];

/**
 * A stroke for each band, as SVG.
 * @param {number[]} course @param {[color: string, width: number][]} bands
 * @param {number} bundle @param {number} offset @param {boolean} sideways
 */
export function ribbon(course, bands, bundle, offset, sideways) {
  const [start, end, leaves, bends, straightens, arrives] = course;
  const width = bands.reduce((sum, [, band]) => sum + band, 0);
  const side = end >= start ? 1 : -1;
  const reach = Math.abs(end - start);
  const gap = straightens - bends;
  const inner = Math.max(Math.min(0.4 * gap, (0.94 * gap - bundle) / 2), 0);
  let first = inner + Math.max(bundle / 2 - side * offset, width / 2);
  let second = inner + width / 2;
  if (reach < gap) {
    const widest = (reach * reach + gap * gap) / (2 * Math.max(reach, 0.5));
    const extra = Math.max(0.85 * widest - first - second, 0) / 2;
    first += extra;
    second += extra;
  }
  const radii = first + second;
  const run = Math.sqrt(Math.max((reach - radii) ** 2 + gap * gap - radii * radii, 0));
  const angle = Math.atan2(reach - radii, gap) + Math.atan2(radii, run);
  const [sine, cosine, handle] = [Math.sin(angle), Math.cos(angle), (4 / 3) * Math.tan(angle / 4)];
  const [across, along] = [side * (1 - cosine), sine];
  const [controlAcross, controlAlong] = [across - side * handle * sine, along - handle * cosine];

  let edge = -width / 2;
  const strokes = bands.map(([color, band]) => {
    const middle = edge + band / 2;
    edge += band;
    const [x0, x1] = [start + middle, end + middle];
    const [r0, r1] = [first - side * middle, second + side * middle];
    const points = [
      [x0, leaves],
      [x0, bends],
      [x0, bends + r0 * handle],
      [x0 + r0 * controlAcross, bends + r0 * controlAlong],
      [x0 + r0 * across, bends + r0 * along],
      [x1 - r1 * across, straightens - r1 * along],
      [x1 - r1 * controlAcross, straightens - r1 * controlAlong],
      [x1, straightens - r1 * handle],
      [x1, straightens],
      [x1, arrives],
    ].map((point) => (sideways ? point.reverse() : point));
    const path = points.map(([x, y], at) => `${VERBS[at]}${x.toFixed(1)} ${y.toFixed(1)}`);
    const line = band + (bands.length > 1 ? 0.3 : 0);
    return `<path d="${path.join("")}" stroke="${color}" stroke-width="${line.toFixed(2)}"/>`;
  });
  return strokes.join("");
}
