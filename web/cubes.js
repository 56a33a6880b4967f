// One array as cubes. Their places and looks were worked out when the page was made; this only turns and cuts them.

/** @typedef {[number, number]} Point */
/** @typedef {{cube: number, axis: number, corner: Point, u: Point, v: Point}} SeenFace */

/** @implements {Painter} */
class CubesPainter {
  /**
   * @param {Stock} stock
   * @param {Cubes} data
   */
  constructor(stock, data) {
    this.stock = stock;
    this.data = data;
    this.board = data.boards[0];
    this.steps = data.steps.length;
    this.yaw = data.yaw;
    this.pitch = data.pitch;
    /** The first and the last voxel that is kept, along each axis. */
    this.cuts = data.rails.slice(0, 3).map((rail) => [0, rail.starts.length - 1]);
    this.lengths = data.rails.slice(0, 3).map((rail) => rail.starts[rail.starts.length - 1] + 1);
    this.cubeAt = new Map(data.cubes.map((cube, i) => [cube.at.join(), i]));
    /** @type {SeenFace[]} back to front */
    this.seen = [];
    this.unit = 1;
    this.sight = CubesPainter.sightOf(this.yaw, this.pitch);
  }

  /**
   * As src/draw/panes/projection.cpp has it.
   * @param {number} yawDegrees
   * @param {number} pitchDegrees
   */
  static sightOf(yawDegrees, pitchDegrees) {
    const [yaw, pitch] = [yawDegrees, pitchDegrees].map((degrees) => degrees * Math.PI / 180);
    const { sin, cos } = Math;
    return {
      right: [cos(yaw), 0, sin(yaw)],
      down: [sin(yaw) * sin(pitch), cos(pitch), -cos(yaw) * sin(pitch)],
      forward: [-sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch)],
    };
  }

  /** @param {number} width */
  fit(width) {
    this.board = boardFor(this.data.boards, width);
    return this.board.size;
  }

  /**
   * @param {number} across
   * @param {number} down
   */
  turn(across, down) {
    this.yaw -= across;
    this.pitch = Math.max(-89, Math.min(89, this.pitch + down));
  }

  /** It keeps to the room that it had at first. */
  aim() {
    const first = CubesPainter.sightOf(this.data.yaw, this.data.pitch);
    const span = (/** @type {number[]} */ way) => way.reduce((sum, part, i) => sum + Math.abs(part) * this.lengths[i], 0);
    this.sight = CubesPainter.sightOf(this.yaw, this.pitch);
    const room = this.data.hasFrames ? span(first.right) : Math.max(span(first.right), 0.8 * this.board.size[0] / this.board.unit);
    this.unit = this.board.unit * Math.min(1, room / span(this.sight.right), span(first.down) / span(this.sight.down));
  }

  /**
   * @param {number[]} place
   * @param {number} frame
   * @returns {Point}
   */
  project(place, frame) {
    const { origin, frameStep, columns } = this.board;
    const along = (/** @type {number[]} */ way) =>
      this.unit * place.reduce((sum, part, axis) => sum + way[axis] * (part - this.lengths[axis] / 2), 0);
    return [origin[0] + frameStep[0] * (frame % columns) + along(this.sight.right),
      origin[1] + frameStep[1] * Math.floor(frame / columns) + along(this.sight.down)];
  }

  /**
   * @param {number} axis
   * @returns {Point}
   */
  edge(axis) {
    return [this.sight.right[axis] * this.unit, this.sight.down[axis] * this.unit];
  }

  /** @param {number} step */
  facesAt(step) {
    const faces = this.data.cubes.map((cube) => cube.face);
    for (const { changes } of this.data.steps.slice(0, step + 1)) for (const [cube, face] of changes) faces[cube] = face;
    return faces;
  }

  /** @param {Face[]} faces */
  findSeenFaces(faces) {
    const { cubes, rails, looks } = this.data;
    const { forward } = this.sight;
    const isKept = (/** @type {number} */ i) => !looks[faces[i][0]].isAbsent &&
      this.cuts.every(([first, last], axis) => cubes[i].at[axis] >= first && cubes[i].at[axis] <= last);
    const placeOf = (/** @type {number} */ i) => [0, 1, 2].map((axis) => rails[axis].starts[cubes[i].at[axis]]);
    const depths = cubes.map((_, i) => placeOf(i).reduce((sum, part, axis) => sum + part * forward[axis], 0));
    this.seen = [];
    for (const cube of [...cubes.keys()].filter(isKept).sort((a, b) => depths[b] - depths[a])) {
      for (const axis of [0, 1, 2].filter((each) => Math.abs(forward[each]) > 1e-6)) {
        const nearer = [...cubes[cube].at];
        nearer[axis] += forward[axis] < 0 ? 1 : -1;
        const cover = this.cubeAt.get(nearer.join());
        const place = placeOf(cube);
        if (cover !== undefined && isKept(cover) && Math.abs(placeOf(cover)[axis] - place[axis]) < 1.001) continue;
        if (forward[axis] < 0) place[axis] += 1;
        this.seen.push({ cube, axis, corner: this.project(place, cubes[cube].at[3]),
          u: this.edge(axis === 0 ? 2 : 0), v: this.edge(axis === 1 ? 2 : 1) });
      }
    }
  }

  /**
   * The cells of the pointed cell's block keep their colour, and those of its thread get a ring.
   * @param {CanvasRenderingContext2D} context
   * @param {number} spot
   * @param {number} step
   */
  paint(context, spot, step) {
    const { cubes, looks } = this.data;
    const faces = this.facesAt(step);
    const pointed = spot >= 0 && cubes[spot].thread >= 0 ? cubes[spot] : undefined;
    this.aim();
    this.findSeenFaces(faces);
    paintRuns(context, this.stock, this.board.ground);
    const facing = this.sight.forward.map(Math.abs);
    const widest = facing.indexOf(Math.max(...facing));
    for (const face of this.seen) {
      const [look, number] = faces[face.cube];
      const isDimmed = pointed ? cubes[face.cube].block !== pointed.block : looks[look].isDimmed;
      const isRinged = face.cube === spot || cubes[face.cube].thread === pointed?.thread;
      const side = this.board.unit;
      context.save();
      context.transform(face.u[0] / side, face.u[1] / side, face.v[0] / side, face.v[1] / side, ...face.corner);
      paintRuns(context, this.stock, this.board.faces[6 * look + (isDimmed ? 3 : 0) + face.axis]);
      if (isRinged) {
        context.strokeStyle = themeColor("text");
        context.lineWidth = Math.min(3, side / 4);
        context.strokeRect(1.5, 1.5, side - 3, side - 3);
      }
      context.restore();
      if (this.board.hasNumbers && face.axis === widest)
        this.paintNumber(context, face, this.stock.texts[number], isDimmed ? themeColor("dim") : looks[look].ink, facing[widest]);
    }
    if (this.data.isVolume) this.paintAxes(context);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {SeenFace} face
   * @param {string} text
   * @param {string} ink
   * @param {number} facing
   */
  paintNumber(context, face, text, ink, facing) {
    const side = this.unit * facing;
    const size = Math.min(20, side * Math.min(0.52, 1.6 / Math.max(text.length, 1)));
    const [x, y] = CubesPainter.middleOf(face);
    if (text && size >= 7) paintText(context, ["text", text, ink, 0, size, x, y + 0.35 * size, 0.5, side * 0.85]);
  }

  /**
   * Each axis is named beside the edge along it that lies lowest, or furthest to the left.
   * @param {CanvasRenderingContext2D} context
   */
  paintAxes(context) {
    const { rails, hasFrames } = this.data;
    const write = (/** @type {string} */ text, /** @type {Point} */ [x, y], /** @type {string} */ color) =>
      paintText(context, ["text", text, themeColor(color), 0, 13, x, y + 4.5, 0.5, 200]);
    const middle = this.lengths.map((length) => length / 2);
    const centre = this.project(middle, 0);
    for (const axis of [0, 1, 2].filter((each) => Math.hypot(...this.edge(each)) * this.lengths[each] > 30)) {
      const [dx, dy] = this.edge(axis).map((part) => part / Math.hypot(...this.edge(axis)));
      const flip = axis === 1 ? Math.sign(dy) || 1 : Math.sign(dx) || 1;
      const outward = [-dy * flip, dx * flip];
      const reach = (/** @type {number[]} */ place) =>
        this.project(place, 0).reduce((sum, part, i) => sum + (part - centre[i]) * outward[i], 0);
      const edge = [0, 1, 2, 3]
        .map((corner) => middle.map((half, i) => i === axis ? half : 2 * half * ((corner >> ((i + 2 - axis) % 3)) & 1)))
        .reduce((best, place) => reach(place) > reach(best) ? place : best);
      const beside = (/** @type {number} */ along, /** @type {number} */ distance) => {
        const [x, y] = this.project(edge.map((part, i) => i === axis ? along : part), 0);
        return /** @type {Point} */ ([x + outward[0] * distance, y + outward[1] * distance]);
      };
      const { name, first, merged, starts } = rails[axis];
      write(name, beside(middle[axis], 20), "text");
      for (const voxel of [0, starts.length - 1]) write(String(first + voxel * merged), beside(starts[voxel] + 0.5, 13), "dim");
    }
    const height = this.unit * this.sight.down.reduce((sum, part, axis) => sum + Math.abs(part) * middle[axis], 0);
    for (const frame of hasFrames ? rails[3].starts.keys() : []) {
      const [x, y] = this.project(middle, frame);
      write(`${rails[3].name} = ${rails[3].first + frame}`, [x, y - height - 13], "text");
    }
  }

  /**
   * @param {SeenFace} face
   * @returns {Point}
   */
  static middleOf({ corner, u, v }) {
    return [corner[0] + (u[0] + v[0]) / 2, corner[1] + (u[1] + v[1]) / 2];
  }

  /**
   * @param {number} spot
   * @param {number} step
   * @returns {Words}
   */
  words(spot, step) {
    const cube = this.data.cubes[spot];
    return { caption: step >= 0 ? this.data.steps[step].caption : -1, lines: cube ? [cube.line] : [], tip: cube ? cube.tip : [] };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  spotAt(x, y) {
    const holdsIt = (/** @type {SeenFace} */ { corner, u, v }) => {
      const [dx, dy, area] = [x - corner[0], y - corner[1], u[0] * v[1] - u[1] * v[0]];
      return [(dx * v[1] - dy * v[0]) / area, (u[0] * dy - u[1] * dx) / area].every((share) => share >= 0 && share <= 1);
    };
    return this.seen.findLast(holdsIt)?.cube ?? -1;
  }

  spotOfLine() {
    return -1;
  }

  /** @returns {[number, number, number][]} */
  centres() {
    return this.seen.toReversed().map((face) => [...CubesPainter.middleOf(face), face.cube]);
  }
}
