// One run: its verdict, its pictures, its source and its findings.

const statusSigns = { passed: "✓", incomplete: "?", failed: "✗" };

class RunView {
  /** @param {Stock} stock */
  constructor(stock) {
    this.viewer = new Viewer(stock, (lines) => this.lightLines(lines));
    this.verdict = element("p", "verdict");
    this.views = element("div", "");
    this.code = element("div", "source");
    this.details = element("div", "details");
    this.picture = element("section", "picture", this.verdict, this.views, this.viewer.element);
    this.beside = element("section", "beside", this.viewer.words, this.code, this.details);
    Object.assign(this.code, { tabIndex: 0, role: "region", ariaLabel: "Source" });
    this.code.addEventListener("pointerleave", () => this.viewer.pointAtLine(0));
  }

  /** @param {Run} run */
  show(run) {
    this.verdict.replaceChildren(element("span", run.status, statusSigns[run.status]), ` ${run.verdict}`);
    this.code.replaceChildren(...run.code.map((pieces, i) => this.lineOf(pieces, i + 1)));
    this.details.replaceChildren(
      element("p", "code dim", run.launch),
      ...run.findings.map(({ isError, text, cause }) => element("p", isError ? "finding error" : "finding", `${text} ${cause}`)),
      ...(run.output ? [element("pre", "output", run.output)] : []),
      element("details", "", element("summary", "", "The picture in words"), ...run.description.map((text) => element("p", "", text))));
    const showView = (/** @type {number} */ i) => this.viewer.show(run.views[i].picture, `${run.verdict}. ${run.description.join(" ")}`);
    this.views.replaceChildren(run.views.length > 1 ? choices(run.views.map((view) => view.name), showView).element : "");
    this.viewer.element.hidden = run.views.length === 0;
    if (run.views.length > 0) showView(0);
  }

  /**
   * @param {[string, string][]} pieces
   * @param {number} number
   */
  lineOf(pieces, number) {
    const line = element("div", "", ...pieces.map(([text, color]) => {
      const piece = element("span", "", text);
      piece.style.color = color;
      return piece;
    }));
    line.dataset.number = String(number);
    line.addEventListener("pointerenter", () => this.viewer.pointAtLine(number));
    return line;
  }

  /** @param {number[]} lines */
  lightLines(lines) {
    [...this.code.children].forEach((line, i) => line.classList.toggle("lit", lines.includes(i + 1)));
  }
}
