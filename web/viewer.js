// A picture with its controls and its words, for a pointer, a finger or the keys.

const tones = ["", "dim", "fault", "code"];
/** @type {Record<string, [number, number] | undefined>} */
const arrowKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Viewer {
  /**
   * @param {Stock} stock
   * @param {(lines: number[]) => void} lightLines
   */
  constructor(stock, lightLines) {
    this.stock = stock;
    this.lightLines = lightLines;
    this.canvas = element("canvas", "");
    this.controls = element("div", "controls");
    /** Its owner gives it a place. */
    this.words = element("div", "words");
    this.element = element("div", "viewer", this.canvas, this.controls);
    /** @type {Painter | undefined} */
    this.painter = undefined;
    /** @type {((spot: number) => void) | undefined} in place of holding what is clicked */
    this.onChoice = undefined;
    this.pointed = -1;
    this.held = -1;
    this.step = -1;
    this.player = 0;
    this.scale = 1;
    Object.assign(this.canvas, { tabIndex: 0, role: "application" });
    this.words.ariaLive = "polite";
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {Picture} picture
   * @param {string} description
   */
  show(picture, description) {
    const painter = picture.kind === "plate" ? new PlatePainter(this.stock, picture) : new CubesPainter(this.stock, picture);
    this.painter = painter;
    this.onChoice = undefined;
    this.pointed = this.held = this.step = -1;
    clearInterval(this.player);
    this.player = 0;
    this.controls.replaceChildren();
    if (painter.steps > 1) this.addPlayback(painter.steps);
    const volume = this.volume();
    if (volume) this.addCuts(volume);
    this.canvas.classList.toggle("turns", volume !== undefined);
    this.canvas.ariaLabel = `${description} The arrow keys move through the picture, and Enter chooses.${
      volume ? " With Shift, they turn it." : ""}`;
    this.draw();
  }

  volume() {
    return this.painter instanceof CubesPainter && this.painter.data.isVolume ? this.painter : undefined;
  }

  /** @param {number} steps */
  addPlayback(steps) {
    const goTo = (/** @type {number} */ step) => {
      this.step = step;
      this.pointed = this.held = -1;
      position.set(step + 1);
      this.draw();
    };
    const pause = () => {
      clearInterval(this.player);
      this.player = 0;
      play.textContent = "Play";
    };
    const play = button("Play", () => {
      if (this.player) return pause();
      if (this.step < 0 || this.step === steps - 1) goTo(0);
      play.textContent = "Pause";
      this.player = setInterval(() => this.step < steps - 1 ? goTo(this.step + 1) : pause(), Math.max(250, Math.min(1100, 9000 / steps)));
    });
    const names = ["all", ...Array.from({ length: steps }, (_, i) => `${i + 1} of ${steps}`)];
    const position = slider("Step", names, 0, (chosen) => {
      pause();
      goTo(chosen - 1);
    });
    this.controls.append(play, position.element);
  }

  /** @param {CubesPainter} volume */
  addCuts(volume) {
    volume.data.rails.slice(0, 3).forEach(({ name, first, merged, starts }, axis) => {
      const names = ["all", ...starts.map((_, voxel) => String(first + voxel * merged))];
      if (starts.length > 1) this.controls.append(slider(`Slice ${name}`, names, 0, (chosen) => {
        volume.cuts[axis] = chosen === 0 ? [0, starts.length - 1] : [chosen - 1, chosen - 1];
        this.draw();
      }).element);
    });
  }

  draw() {
    const context = this.canvas.getContext("2d");
    const room = this.element.clientWidth;
    if (!this.painter || !context || room === 0) return;
    const [width, height] = this.painter.fit(room);
    // Its controls should be in sight too, unless that makes it small.
    const roomBelow = innerHeight - (this.element.getBoundingClientRect().top + scrollY) - this.controls.offsetHeight - 20;
    this.scale = Math.min(room / width, Math.max(roomBelow / height, width > 600 ? 0.7 : 1), 1.5);
    const density = this.scale * devicePixelRatio;
    Object.assign(this.canvas, { width: Math.round(width * density), height: Math.round(height * density) });
    this.canvas.style.width = `${width * this.scale}px`;
    context.scale(density, density);
    const spot = this.pointed >= 0 ? this.pointed : this.held;
    this.painter.paint(context, spot, this.step);
    this.say(this.painter.words(spot, this.step), spot < 0);
  }

  /**
   * @param {Words} words
   * @param {boolean} isAtRest
   */
  say({ caption, lines, tip }, isAtRest) {
    // A plate paints its own caption.
    const said = [element("p", this.painter instanceof PlatePainter ? "unseen" : "", this.stock.texts[caption] ?? "")];
    for (let i = 0; i < (this.onChoice ? Math.min(tip.length, 2) : tip.length); i += 2)
      said.push(element("p", tones[tip[i + 1]], this.stock.texts[tip[i]]));
    if (isAtRest && tip.length === 0 && !this.onChoice && this.painter?.centres().length)
      said.push(element("p", "dim", `Point at a cell, or tap it, to see who touched it and why.${this.volume() ? " Drag to turn." : ""}`));
    const text = (/** @type {Element[]} */ parts) => parts.map((part) => part.textContent).join("\n");
    if (text(said) !== text([...this.words.children])) this.words.replaceChildren(...said);
    this.lightLines(lines);
  }

  /** @param {number} spot */
  point(spot) {
    if (spot === this.pointed) return;
    this.pointed = spot;
    this.draw();
  }

  /** @param {number} line or 0 for none */
  pointAtLine(line) {
    this.point(this.painter?.spotOfLine(line) ?? -1);
  }

  /** @param {number} spot */
  choose(spot) {
    if (this.onChoice) return spot >= 0 ? this.onChoice(spot) : undefined;
    this.held = spot === this.held ? -1 : spot;
    this.draw();
  }

  /**
   * To the nearest spot that way, favouring those in line.
   * @param {[number, number]} way
   */
  move([dx, dy]) {
    const centres = this.painter?.centres() ?? [];
    const from = centres.find(([, , spot]) => spot === this.pointed);
    let [best, least] = [from ? this.pointed : -1, Infinity];
    for (const [x, y, spot] of centres) {
      const ahead = from ? (x - from[0]) * dx + (y - from[1]) * dy : x + y;
      const aside = from ? Math.abs((x - from[0]) * dy - (y - from[1]) * dx) : 0;
      if (ahead > 1 && spot !== this.pointed && ahead + 3 * aside < least) [best, least] = [spot, ahead + 3 * aside];
    }
    this.point(best);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether it was used
   */
  takeKey(event) {
    const way = arrowKeys[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return false;
    if (way && event.shiftKey) {
      this.volume()?.turn(10 * way[0], 10 * way[1]);
    } else if (way) {
      this.move(way);
    } else if (event.key === "Enter") {
      this.choose(this.pointed);
    } else if (event.key === "Escape") {
      this.pointed = this.held = -1;
    } else {
      return false;
    }
    this.draw();
    return true;
  }

  listen() {
    const canvas = this.canvas;
    const spotUnder = (/** @type {PointerEvent} */ event) =>
      this.painter?.spotAt(event.offsetX / this.scale, event.offsetY / this.scale) ?? -1;
    /** @type {{x: number, y: number, hasTurned: boolean} | undefined} */
    let press;
    canvas.addEventListener("pointerdown", (event) => {
      press = { x: event.clientX, y: event.clientY, hasTurned: false };
      if (this.volume()) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const volume = this.volume();
      if (!press || !volume) return this.point(spotUnder(event));
      const [across, down] = [event.clientX - press.x, event.clientY - press.y];
      if (!press.hasTurned && Math.hypot(across, down) < 5) return;
      volume.turn(0.4 * across, 0.4 * down);
      press = { x: event.clientX, y: event.clientY, hasTurned: true };
      this.pointed = -1;
      this.draw();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (press && !press.hasTurned) this.choose(spotUnder(event));
      press = undefined;
    });
    canvas.addEventListener("pointercancel", () => { press = undefined; });
    canvas.addEventListener("pointerleave", () => this.point(-1));
    // The arrow keys stay a lecture's, unless the keyboard brought the focus here.
    canvas.addEventListener("mousedown", (event) => event.preventDefault());
    canvas.addEventListener("keydown", (event) => { if (this.takeKey(event)) event.preventDefault(); });
  }
}
