// What treeviz/outputs/html writes. A card is a node's position in the page's preorder.

/** Width, height, then positions in the chunk's `marks`. */
type Part = number[];

/** The ribbon's width, then a colour's position and a width for each band. */
type Flow = number[];

/** The key of what is asked about, and the condition so far. `among` is that in brackets if needed,
 * else 0, or -1 if no row can meet it. `missing` names the feature if its gaps count too. */
type Clause = [key: number, alone: string, among: string | number, missing: string];

/** Consecutive cards, by column. */
interface Chunk {
  marks: string[];
  pills: Part[];
  bodies: Part[];
  folds: (Part | 0)[];
  flows: Flow[];
  clauses: (Clause | 0)[];
  titles: string[];
  statistics: [label: string, values: string[]][];
  /** A class's position, then a text for each of `Outline.columns`. */
  classes: [number, ...string[]][][];
}

/** What is needed of a tree before any card is. Lists of steps add up to their values. */
interface Outline {
  children: number[];
  idSteps: number[];
  open: number[];
  /** A parent and the children that start with cards of their own. One more card holds the rest. */
  bundles: [parent: number, shown: number[]][];
  /** Folded branches that the page does not hold. */
  stubs: number[];
  terms: [text: string, cardSteps: number[]][];
  rows: [text: string, card: number][];
  above: Clause[];
  classes: [name: string, color: number][];
  columns: string[];
  title: string;
  lines: string[];
  legends: [width: number, height: number, markup: string][];
  heading: [width: number, height: number, markup: string];
  colors: [light: string, dark: string][];
}

/** The outline and the chunks are JSON, deflated, in base64. */
interface Member {
  position: number;
  outline: string;
  chunks: string[];
}

interface Settings {
  sideways: boolean;
  alignLeaves: boolean;
  siblingGap: number;
  pillGap: number;
  levelGap: number;
  tickSize: number;
  chunkSize: number;
  backgrounds: [light: string, dark: string];
}

interface Contents {
  settings: Settings;
  first: number;
  members: Member[];
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** 0 is light and 1 is dark. */
type Shade = 0 | 1;
