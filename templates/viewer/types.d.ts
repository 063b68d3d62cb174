// What treeviz/outputs/html writes. A card is a node's position in the page's preorder.

/** Width, height, then positions in the chunk's `marks`. */
type Part = number[];

/** The ribbon's width, and its bands. */
type Flow = [width: number, bands: [color: Twin, width: number][]];

/** A colour in both themes: `#rrggbbrrggbb`. */
type Twin = string;

/** How a card looks. `fold` is its body once it is folded, and has no width if it cannot be. */
type Face = [pill: Part, body: Part, fold: Part, flow: Flow];

type Sized = [width: number, height: number, markup: string];

/** A line for the page's heading, and as drawn for a saved picture. */
interface Note {
  text: string;
  drawn: Sized;
}

/** `at` is its place among the followed rows, and `card` is where it ends. */
interface Row extends Note {
  at: number;
  card: number;
}

/** The key of what is asked about, and the condition so far. `among` is that in brackets if needed,
 * else 0, or -1 if no row can meet it. `missing` names the feature if its gaps count too. */
type Clause = [key: number, alone: string, among: string | number, missing: string];

/** Consecutive cards, by column. */
interface Chunk {
  marks: string[];
  faces: [pills: Part[], bodies: Part[], folds: Part[], flows: Flow[]];
  /** Of the cards on any of several rows' paths, for when another row is picked. */
  unmarked: Record<number, Face | undefined>;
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
  rows: Row[];
  /** What is said while no row is picked. */
  paths: Note;
  above: Clause[];
  classes: [name: string, color: Twin][];
  columns: string[];
  title: string;
  lines: string[];
  legends: Sized[];
  heading: Sized;
  /** Above and below the rows of a table. Cards have neither. */
  head: Sized;
  foot: Sized;
}

/** The outline and the chunks are JSON, deflated, in base64. */
interface Member {
  position: number;
  outline: string;
  chunks: string[];
}

interface Settings {
  sideways: boolean;
  isTable?: true;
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
