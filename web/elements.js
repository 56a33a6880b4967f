// Makes the page's elements. Text only ever goes in as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} act
 * @param {string} [spoken]
 */
function button(text, act, spoken) {
  const made = element("button", "", text);
  if (spoken) made.ariaLabel = spoken;
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} text
 * @param {string} file in the same folder
 * @param {string} [className]
 */
function link(text, file, className = "") {
  const made = element("a", className, text);
  made.href = `./${encodeURIComponent(file)}`;
  return made;
}

/**
 * @param {string} name
 * @param {string[]} values
 * @param {number} start
 * @param {(chosen: number) => void} act
 */
function slider(name, values, start, act) {
  const input = element("input", "");
  const shown = element("output", "");
  const set = (/** @type {number} */ chosen) => {
    input.value = String(chosen);
    input.ariaValueText = shown.value = values[chosen];
  };
  Object.assign(input, { type: "range", min: "0", max: String(values.length - 1), ariaLabel: name });
  input.addEventListener("input", () => {
    set(input.valueAsNumber);
    act(input.valueAsNumber);
  });
  set(start);
  return { element: element("label", "slider", element("span", "", name), input, shown), set };
}

/**
 * Buttons of which one is pressed.
 * @param {string[]} names
 * @param {(chosen: number) => void} act
 */
function choices(names, act) {
  const set = (/** @type {number} */ chosen) => buttons.forEach((each, i) => { each.ariaPressed = String(i === chosen); });
  const buttons = names.map((name, i) => button(name, () => {
    set(i);
    act(i);
  }));
  set(0);
  return { element: element("div", "choices", ...buttons), set };
}

/** Which tasks are done. A browser may forbid storing that, as it does in some frames. */
const progress = {
  /** @param {string} title */
  has(title) {
    try {
      return localStorage.getItem(`threadmap done: ${title}`) !== null;
    } catch {
      return false;
    }
  },
  /**
   * @param {string} title
   * @returns {boolean} whether it is kept
   */
  add(title) {
    try {
      localStorage.setItem(`threadmap done: ${title}`, "");
      return true;
    } catch {
      return false;
    }
  },
};
