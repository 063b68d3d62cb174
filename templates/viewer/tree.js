// One tree of the page: its shape at once, and its cards when they are first needed.

/** @param {string} packed */
async function unpacked(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const deflated = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(deflated.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {number[]} steps */
export function addedUp(steps) {
  let total = 0;
  return steps.map((step) => (total += step));
}

export class Tree {
  /** @param {Member} member @param {Settings} settings */
  static async of(member, settings) {
    return new Tree(member, await unpacked(member.outline), settings);
  }

  /** @param {Member} member @param {Outline} outline @param {Settings} settings */
  constructor(member, outline, settings) {
    this.member = member;
    this.outline = outline;
    this.settings = settings;
    this.ids = addedUp(outline.idSteps);
    this.stubs = new Set(outline.stubs);
    /** Cards from here on are bundles. */
    this.size = outline.children.length;
    this.parent = new Int32Array(this.size).fill(-1);
    this.level = new Int32Array(this.size);
    /** A card's subtree ends before this one. */
    this.end = new Int32Array(this.size);
    for (let card = this.size - 1; card >= 0; card--) {
      let child = card + 1;
      for (let left = outline.children[card]; left; left--, child = this.end[child]) {
        this.parent[child] = card;
      }
      this.end[card] = child;
    }
    for (let card = 1; card < this.size; card++) this.level[card] = this.level[this.parent[card]] + 1;
    this.depth = this.level.reduce((a, b) => Math.max(a, b));
    /** @type {Chunk[]} */
    this.chunks = [];
  }

  /** @param {number} card */
  isInner(card) {
    return this.outline.children[card] > 0;
  }

  /** @param {number} card */
  isLeaf(card) {
    return this.outline.children[card] === 0 && !this.stubs.has(card);
  }

  /** @param {number} card */
  children(card) {
    const children = [];
    for (let child = card + 1; child < this.end[card]; child = this.end[child]) children.push(child);
    return children;
  }

  /** From the root down to the card. @param {number} card */
  path(card) {
    const path = [];
    for (let step = card; step >= 0; step = this.parent[step]) path.push(step);
    return path.reverse();
  }

  /** Some libraries number leaves and splits apart. @param {number} id @param {boolean} leaf */
  withId(id, leaf) {
    const exact = this.ids.findIndex((own, card) => own === id && this.isLeaf(card) === leaf);
    return exact < 0 ? this.ids.indexOf(id) : exact;
  }

  /** @param {number[]} cards */
  async load(cards) {
    const wanted = new Set(cards.map((card) => Math.floor(card / this.settings.chunkSize)));
    const loading = [...wanted].map(async (at) => {
      this.chunks[at] ??= await unpacked(this.member.chunks[at]);
    });
    await Promise.all(loading);
  }

  /** The chunk of a loaded card. @param {number} card */
  chunk(card) {
    return this.chunks[Math.floor(card / this.settings.chunkSize)];
  }

  /** A card's position in its chunk's columns. @param {number} card */
  row(card) {
    return card % this.settings.chunkSize;
  }

  /** @param {number} card a loaded one @param {boolean} isUnmarked @returns {Face} */
  face(card, isUnmarked) {
    const [{ faces, unmarked }, row] = [this.chunk(card), this.row(card)];
    const [pills, bodies, folds, flows] = faces;
    return (isUnmarked && unmarked[row]) || [pills[row], bodies[row], folds[row], flows[row]];
  }
}
