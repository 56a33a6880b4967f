// What src/draw/web and src/work/handout write, and the page reads. Lengths are pixels of a board.

/** Fill, stroke, the stroke's width, and x and y in turn. A colour is CSS, or "" for none. */
type ShapeItem = ["shape", string, string, number, number[]];
/** Text, colour, font, size, x, baseline, anchor from 0 to 1, and the width that it was laid out with. */
type TextItem = ["text", string, string, number, number, number, number, number, number];
/** Left, top, width and height; an empty one lifts the limit. */
type ClipItem = ["clip", number, number, number, number];
type Item = ShapeItem | TextItem | ClipItem;
/** Pairs of a first item and a count. */
type Runs = number[];
/** Pairs of a text's number and its tone. */
type Tip = number[];

interface Stock {
  items: Item[];
  texts: string[];
}

interface Words {
  caption: number;
  lines: number[];
  tip: Tip;
}

interface PlateBoard {
  size: [number, number];
  rest: Runs;
  faded: Runs;
  /** Left, top, width, height and a spot; the first that holds a point wins. */
  places: [number, number, number, number, number][];
  /** For each spot. */
  lights: Runs[];
  steps: Runs[];
}

interface Plate {
  kind: "plate";
  /** Widest first. */
  boards: PlateBoard[];
  spots: Words[];
  lineSpots: Record<string, number | undefined>;
  steps: Words[];
  rest: Words;
}

/** A look, and the text of a number. */
type Face = [number, number];

interface Cube {
  /** Along each rail. */
  at: [number, number, number, number];
  cell: number;
  /** -1 if no thread touched it. */
  thread: number;
  block: number;
  line: number;
  tip: Tip;
  face: Face;
}

interface CubesBoard {
  size: [number, number];
  ground: Runs;
  /** For each look, undimmed and then dimmed, the face across each axis, as a square of `unit`. */
  faces: Runs[];
  unit: number;
  origin: [number, number];
  frameStep: [number, number];
  columns: number;
  hasNumbers: boolean;
}

interface Cubes {
  kind: "cubes";
  boards: CubesBoard[];
  cubes: Cube[];
  looks: { isAbsent: boolean; isDimmed: boolean; ink: string }[];
  rails: { name: string; first: number; merged: number; starts: number[] }[];
  steps: { caption: number; changes: [number, Face][] }[];
  isVolume: boolean;
  hasFrames: boolean;
  yaw: number;
  pitch: number;
}

type Picture = Plate | Cubes;

interface Run {
  status: "passed" | "incomplete" | "failed";
  verdict: string;
  launch: string;
  findings: { isError: boolean; text: string; cause: string }[];
  description: string[];
  /** Each line as pairs of a text and its colour. */
  code: [string, string][][];
  output: string;
  views: { name: string; picture: Picture }[];
}

interface Task {
  ask: string;
  hints: string[];
  why: string;
  cells?: number[];
  question?: Cubes;
  answer?: Cubes;
  start?: Run;
  solution?: Run;
}

interface Marks {
  each: { name: string; isMet: boolean; of: number; detail: string }[];
  problem: string;
}

interface Page extends Stock {
  kind: "page";
  title: string;
  chapter: string;
  text: string;
  links?: { contents: string; previous: string; next: string };
  isLecture: boolean;
  sliders: { name: string; values: number[]; start: number }[];
  /** A run for each setting of the sliders, the last fastest. */
  tabs: { title: string; caption: string; runs: Run[] }[];
  task?: Task;
  marks?: Marks;
}

interface Contents {
  kind: "contents";
  title: string;
  lessons: { file: string; title: string; chapter: string; picture: string }[];
}

/** What a Viewer asks of a picture. Spots are numbered from 0, and -1 is none. */
interface Painter {
  readonly steps: number;
  /** Chooses the board for a width in CSS pixels, and returns its size. */
  fit(width: number): [number, number];
  paint(context: CanvasRenderingContext2D, spot: number, step: number): void;
  words(spot: number, step: number): Words;
  spotAt(x: number, y: number): number;
  spotOfLine(line: number): number;
  /** Of the spots that can be seen: x, y and the spot. */
  centres(): [number, number, number][];
}
