// Paints the shapes and texts that were laid out when the page was made.

const fonts = ["400 SIZEpx Ubuntu, system-ui, sans-serif", "500 SIZEpx Ubuntu, system-ui, sans-serif",
  "400 SIZEpx 'Source Code Pro', ui-monospace, Menlo, Consolas, monospace"];

/**
 * @param {number} font
 * @param {number} size
 */
function fontOf(font, size) {
  return fonts[font].replace("SIZE", String(size));
}

/** @param {string} name */
function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {ShapeItem} shape
 */
function paintShape(context, [, fill, stroke, width, points]) {
  context.beginPath();
  for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
  if (points.length > 4) context.closePath();
  if (fill) {
    context.fillStyle = fill;
    context.fill();
  }
  if (stroke) {
    context.strokeStyle = stroke;
    context.lineWidth = width;
    context.stroke();
  }
}

/**
 * A reader's font may be wider than the one that it was laid out with, and must not run into the next label.
 * @param {CanvasRenderingContext2D} context
 * @param {TextItem} item
 */
function paintText(context, [, text, color, font, size, x, baseline, anchor, width]) {
  context.font = fontOf(font, size);
  context.fillStyle = color;
  context.textAlign = anchor === 0 ? "left" : anchor < 1 ? "center" : "right";
  context.fillText(text, x, baseline, width + 1);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Stock} stock
 * @param {Runs} runs
 */
function paintRuns(context, stock, runs) {
  context.lineJoin = "round";
  context.save();
  for (let run = 0; run < runs.length; run += 2) {
    for (const item of stock.items.slice(runs[run], runs[run] + runs[run + 1])) {
      if (item[0] === "shape") {
        paintShape(context, item);
      } else if (item[0] === "text") {
        paintText(context, item);
      } else {
        context.restore();
        context.save();
        context.beginPath();
        context.rect(item[1], item[2], item[3], item[4]);
        if (item[3] > 0 && item[4] > 0) context.clip();
      }
    }
  }
  context.restore();
}

/**
 * The widest that need not shrink much.
 * @template {{size: [number, number]}} Board
 * @param {Board[]} boards
 * @param {number} width
 */
function boardFor(boards, width) {
  return boards.find((board) => width >= 0.66 * board.size[0]) ?? boards[boards.length - 1];
}

/** @implements {Painter} */
class PlatePainter {
  /**
   * @param {Stock} stock
   * @param {Plate} plate
   */
  constructor(stock, plate) {
    this.stock = stock;
    this.plate = plate;
    this.board = plate.boards[0];
    this.steps = plate.steps.length;
  }

  /** @param {number} width */
  fit(width) {
    this.board = boardFor(this.plate.boards, width);
    return this.board.size;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} spot
   * @param {number} step
   */
  paint(context, spot, step) {
    const board = this.board;
    const layers = spot >= 0 ? [board.faded, board.lights[spot]] : [step >= 0 ? board.steps[step] : board.rest];
    for (const runs of layers) paintRuns(context, this.stock, runs);
  }

  /**
   * @param {number} spot
   * @param {number} step
   */
  words(spot, step) {
    return spot >= 0 ? this.plate.spots[spot] : step >= 0 ? this.plate.steps[step] : this.plate.rest;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  spotAt(x, y) {
    const place = this.board.places.find(([left, top, width, height]) =>
      x >= left && x <= left + width && y >= top && y <= top + height);
    return place ? place[4] : -1;
  }

  /** @param {number} line */
  spotOfLine(line) {
    return this.plate.lineSpots[line] ?? -1;
  }

  /** @returns {[number, number, number][]} */
  centres() {
    return this.board.places.map(([left, top, width, height, spot]) => [left + width / 2, top + height / 2, spot]);
  }
}
