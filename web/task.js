// A lesson's task. A prediction is checked here. Code needs a compiler, so the page shows its start and its solution.

/**
 * @param {Page} page
 * @param {Task} task
 * @param {RunView} runView
 * @param {() => void} showLesson
 */
function taskPanel(page, task, runView, showLesson) {
  const heading = element("h2", "", progress.has(page.title) ? "Your task, which you have done before" : "Your task");
  const hints = element("div", "dim");
  const reply = element("p", "reply");
  const buttons = element("div", "choices");
  hints.ariaLive = reply.ariaLive = "polite";

  const back = button("Back to the lesson", () => {
    reply.textContent = "";
    back.hidden = true;
    showLesson();
  });
  back.hidden = true;
  /**
   * @param {string} text
   * @param {() => void} act shows something in place of the lesson's picture
   */
  const addDetour = (text, act) => buttons.append(button(text, () => {
    back.hidden = false;
    act();
  }));

  const { cells, question, answer, start, solution } = task;
  if (cells && question && answer) {
    const judge = (/** @type {number} */ spot) => {
      const name = page.texts[question.cubes[spot].tip[0]];
      const isRight = cells.includes(question.cubes[spot].cell);
      reply.replaceChildren(isRight ? element("span", "passed", "✓ Right. ") : `It is not ${name}.`, isRight ? task.why : "");
      if (!isRight) return;
      progress.add(page.title);
      runView.viewer.show(answer, "The thread's cells are lit.");
      runView.viewer.choose(answer.cubes.findIndex((cube) => cube.cell === question.cubes[spot].cell));
    };
    addDetour("Predict", () => {
      showLesson();
      reply.textContent = "Click your answer in the empty array.";
      runView.viewer.show(question, task.ask);
      runView.viewer.onChoice = judge;
      runView.viewer.draw();
      runView.viewer.canvas.focus();
    });
  }
  if (start) {
    addDetour("Show the start", () => {
      runView.show(start);
      reply.textContent = "A browser cannot run CUDA. threadmap checks your own code, or you can compare it with the solution.";
    });
  }
  const hint = button("A hint", () => {
    hints.append(element("p", "", `Hint ${hints.children.length + 1}: ${task.hints[hints.children.length]}`));
    hint.textContent = "Another hint";
    hint.disabled = hints.children.length === task.hints.length;
  });
  if (task.hints.length > 0) buttons.append(hint);
  if (solution) {
    addDetour("Show the solution", () => {
      runView.show(solution);
      reply.textContent = task.why;
    });
  }
  buttons.append(back);
  return element("section", "task", heading, element("p", "", task.ask), hints, reply, buttons);
}
