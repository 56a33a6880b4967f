// Puts the page together from its data: a figure, a lesson, a lecture, a student's marks, or a site's contents.

/** @param {Marks} marks */
function marksPanel(marks) {
  const rounded = (/** @type {number} */ points) => String(Math.round(points * 100) / 100);
  const sum = (/** @type {Marks["each"]} */ some) => rounded(some.reduce((total, mark) => total + mark.of, 0));
  const rows = marks.each.map(({ name, isMet, of, detail }) => element("tr", "",
    element("td", isMet ? "passed" : "failed", isMet ? "✓" : "✗"),
    element("td", "", name, element("div", "dim", detail)),
    element("td", "points", `${rounded(isMet ? of : 0)} / ${rounded(of)}`)));
  return element("section", "marks",
    element("h2", "", `${sum(marks.each.filter((mark) => mark.isMet))} of ${sum(marks.each)} points`),
    marks.problem ? element("pre", "output", marks.problem) : "", element("table", "", ...rows));
}

/**
 * @param {number} count
 * @param {(step: number) => void} act
 */
function lectureControls(count, act) {
  let step = 0;
  const position = element("span", "dim", `1 / ${count}`);
  const move = (/** @type {number} */ by) => {
    if (step + by < 0 || step + by >= count) return;
    step += by;
    position.textContent = `${step + 1} / ${count}`;
    act(step);
  };
  addEventListener("keydown", (event) => {
    const isArrowTaken = event.defaultPrevented || event.target instanceof HTMLInputElement || event.altKey || event.metaKey;
    const by = { PageDown: 1, PageUp: -1, ArrowRight: isArrowTaken ? 0 : 1, ArrowLeft: isArrowTaken ? 0 : -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    move(by);
  });
  return element("div", "choices", button("◂", () => move(-1), "The step before"), position, button("▸", () => move(1), "The next step"));
}

/**
 * @param {Page} page
 * @param {HTMLElement} title
 */
function runsPanel(page, title) {
  const runView = new RunView(page);
  const caption = element("p", "caption");
  const positions = page.sliders.map(({ start }) => start);
  let tab = page.tabs[0];
  const show = () => {
    caption.textContent = tab.caption;
    if (page.isLecture) title.textContent = tab.title || page.title;
    runView.show(tab.runs[positions.reduce((run, position, i) => run * page.sliders[i].values.length + position, 0)]);
  };
  const chooseTab = (/** @type {number} */ chosen) => {
    tab = page.tabs[chosen];
    show();
  };
  const controls = element("div", "controls");
  if (page.isLecture) controls.append(lectureControls(page.tabs.length, chooseTab));
  else if (page.tabs.length > 1) controls.append(choices(page.tabs.map((each) => each.title), chooseTab).element);
  page.sliders.forEach(({ name, values, start }, i) => controls.append(slider(name, values.map(String), start, (chosen) => {
    positions[i] = chosen;
    show();
  }).element));
  caption.ariaLive = "polite";
  runView.picture.prepend(controls, caption);
  if (page.task) runView.code.before(taskPanel(page, page.task, runView, show));
  show();
  return element("div", "runs", runView.picture, runView.beside);
}

/** @param {Page} page */
function partsOfPage(page) {
  const title = element("h1", "", page.title);
  const { contents, previous, next } = page.links ?? {};
  return [
    element("header", "",
      element("nav", "", element("span", "dim", page.chapter), contents ? link("All lessons", contents) : "",
        previous ? link("Back", previous) : "", next ? link("Next", next) : ""),
      title, element("p", "", page.isLecture ? "" : page.text)),
    page.marks ? marksPanel(page.marks) : "",
    page.tabs.length > 0 ? runsPanel(page, title) : "",
  ];
}

/** @param {Contents} contents */
function partsOfContents({ title, lessons }) {
  /** @type {HTMLElement[]} */
  const parts = [element("h1", "", title)];
  lessons.forEach((lesson, i) => {
    if (lesson.chapter !== lessons[i - 1]?.chapter) parts.push(element("h2", "", lesson.chapter), element("div", "cards"));
    const isDone = progress.has(lesson.title);
    const card = link("", lesson.file, "card");
    card.append(Object.assign(element("img", ""), { src: lesson.picture, alt: "" }),
      element("span", isDone ? "passed" : "dim", isDone ? "✓ " : `${i + 1} `), lesson.title);
    parts[parts.length - 1].append(card);
  });
  return parts;
}

async function openPage() {
  const packed = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))]);
  /** @type {Page | Contents} */
  const data = await new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate"))).json();
  // In a slide or a course page, the address may ask for the picture alone.
  document.body.classList.toggle("embedded", location.hash === "#picture");
  document.body.append(element("main", "", ...(data.kind === "page" ? partsOfPage(data) : partsOfContents(data))));
}
