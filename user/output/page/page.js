// Joins the parts. All that the user has chosen is in the URL's fragment, and the page is drawn from that alone.
/* global KINDS, element, append, kindColour, percent, amount, Model, BoxTree, FlameGraph, MethodTable, Timeline */

const VIEWS = ["flame", "methods", "facts", "answers"];

const recorded = new Model(
  JSON.parse(element("profile").textContent ?? ""),
  element("numbers").textContent ?? "",
);
const { facts } = recorded;
const PROPERTIES = facts.properties.map(({ name }) => name);
const began = facts.start ? new Date(facts.start).toLocaleString() : "";
const searchBox = /** @type {HTMLInputElement} */ (element("search"));
const invertedBox = /** @type {HTMLInputElement} */ (element("inverted"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const flame = new FlameGraph(describe, (box) => choose({ zoom: current.tree.pathOf(box).join(".") }));
const methods = new MethodTable(
  recorded,
  (label) => choose({ method: recorded.labels[label] }),
  (sort) => choose({ sort }),
);
const timeline = new Timeline(recorded, (range) => choose({ range: range?.join("-") ?? "" }));
let choices = new URLSearchParams(location.hash.slice(1));

/**
 * Works out `make` again only when the key has changed.
 * @template T
 * @returns {(key: unknown, make: () => T) => T}
 */
function remembered() {
  /** @type {{key: string, value: T} | null} */
  let last = null;
  return (key, make) =>
    (last?.key === JSON.stringify(key) ? last : (last = { key: JSON.stringify(key), value: make() })).value;
}

/** @type {(key: unknown, make: () => [Weights, Weights | null]) => [Weights, Weights | null]} */
const rememberWeights = remembered();
/** @type {(key: unknown, make: () => BoxTree) => BoxTree} */
const rememberTree = remembered();
/** @type {(key: unknown, make: () => Uint8Array) => Uint8Array} */
const rememberMatches = remembered();
const [rememberMenus, rememberTracks] = [remembered(), remembered()];
let current = workOut();

/** @param {string} name */
function chosen(name) {
  return choices.get(name) ?? "";
}

/** @param {string} name */
function chosenLabel(name) {
  return Math.max(recorded.labels.indexOf(chosen(name)), 0);
}

/** @param {Record<string, string>} changes */
function choose(changes) {
  for (const [name, value] of Object.entries(changes))
    if (value) choices.set(name, value);
    else choices.delete(name);
  // Back undoes a zoom or a filter, but not each letter of a search.
  const isMinor = Object.keys(changes).every((name) => ["search", "method", "sort", "theme"].includes(name));
  if (`#${choices}` !== (location.hash || "#"))
    history[isMinor ? "replaceState" : "pushState"](null, "", `#${choices}`);
  current = workOut();
  show();
}

/** @returns {Filter} */
function readFilter() {
  const named = facts.events.findIndex((each) => each.name === chosen("event"));
  const event = named >= 0 ? named : Number(facts.isComparison);
  const [from, to] = chosen("range").split("-").map(Number);
  return {
    event,
    chosen: Object.fromEntries(PROPERTIES.filter(chosenLabel).map((name) => [name, chosenLabel(name)])),
    sumsWeights: chosen("measure") ? chosen("measure") === "total" : facts.events[event]?.sumsWeights,
    range: from < to && recorded.moments.entry.length ? [from, to] : null,
  };
}

/**
 * What is no regular expression is looked for as it is.
 * @param {string} text
 */
function toPattern(text) {
  try {
    return new RegExp(text);
  } catch {
    return new RegExp(text.replace(/\W/g, "\\$&"));
  }
}

/** @param {Weights} weights */
function search(weights) {
  const pattern = toPattern(chosen("search"));
  const isMatch = Uint8Array.from(chosen("search") ? recorded.labels : [], (label, index) =>
    Number(index > 0 && pattern.test(label)),
  );
  element("matched").textContent = isMatch.length
    ? `Matched ${percent(recorded.matchedValue(weights, isMatch) / weights.total[0])}`
    : "";
  return isMatch;
}

/**
 * @param {Filter} filter
 * @returns {[Weights, Weights | null]}
 */
function weighSides(filter) {
  const weights = recorded.weigh(filter);
  if (!facts.isComparison) return [weights, null];
  const other = recorded.weigh({ ...filter, event: 1 - filter.event });
  const { divisors } = facts;
  const whole = divisors
    ? (weights.total[0] * divisors[1 - filter.event]) / divisors[filter.event]
    : other.total[0];
  return [weights, { ...other, whole }];
}

function workOut() {
  const filter = readFilter();
  const [weights, other] = rememberWeights(filter, () => weighSides(filter));
  const tree = rememberTree(
    [filter, chosen("inverted")],
    () => new BoxTree(recorded, weights, other, Boolean(chosen("inverted"))),
  );
  return {
    filter,
    weights,
    other,
    tree,
    zoomed: tree.find(chosen("zoom").split(".").map(Number)),
    isMatch: rememberMatches([filter, chosen("search")], () => search(weights)),
    view: VIEWS.includes(chosen("view")) ? chosen("view") : VIEWS[0],
    unit: filter.sumsWeights ? facts.events[filter.event].unit : "samples",
  };
}

/** @param {Box | null} box */
function describe(box) {
  const { tree, unit, filter, view } = current;
  const { root } = tree;
  let text = !root.total
    ? "No samples."
    : `${amount(root.total, unit)}. ${view === "flame" ? "Click a frame to zoom, / to search, Esc to reset." : ""}`;

  if (box) {
    const rest = tree.childrenOf(box).reduce((value, child) => value - child.total, box.total);
    const change = (filter.event ? 1 : -1) * (box.total / root.total - (box.other / tree.otherWhole || 0));
    text = `${box.parent ? recorded.labels[box.label] : "all"}: ${amount(box.total, unit)}, ${percent(box.total / root.total)}`;
    if (facts.isComparison) text += `; ${percent(change, true)} from old to new`;
    else if (!tree.isInverted) text += `; self ${percent(Math.max(rest, 0) / root.total)}`;
  }
  element("details").textContent = text;
  element("graph").title = box ? text : "";
}

/**
 * A menu with nothing to choose is hidden.
 * @param {string} id
 * @param {[string, string][]} options each a value and its text
 */
function fillMenu(id, options, fewest = 2) {
  const menu = /** @type {HTMLSelectElement} */ (element(id));
  menu.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  menu.hidden = options.length < fewest && !chosen(id);
}

function showMenus() {
  const { filter } = current;
  const event = facts.events[filter.event];

  rememberMenus(filter.event, () => {
    fillMenu(
      "event",
      facts.events.map(({ name }) => [name, name]),
    );
    fillMenu(
      "measure",
      event && event.unit !== "count"
        ? [
            ["samples", "Samples"],
            ["total", event.unit === "bytes" ? "Bytes" : "Time"],
          ]
        : [],
    );
    for (const { name: property, plural } of facts.properties) {
      const names = recorded.labelsOf(property, filter.event).map((label) => recorded.labels[label]);
      fillMenu(
        property,
        [
          ["", `All ${plural}`],
          ...names.map((name) => /** @type {[string, string]} */ ([name, name.slice(1, -1)])),
        ],
        3,
      );
    }
  });
  const values = {
    event: event?.name,
    measure: filter.sumsWeights ? "total" : "samples",
    ...Object.fromEntries(PROPERTIES.map((id) => [id, chosen(id)])),
  };
  for (const [id, value] of Object.entries(values))
    /** @type {HTMLSelectElement} */ (element(id)).value = value;
}

function showHeading() {
  const event = facts.events[current.filter.event];
  const caveats = [...facts.findings, event?.inferred, event?.approximate].filter(Boolean);

  element("summary").textContent = [began, event?.timing, event?.quality].filter(Boolean).join(" · ");
  element("caveats").textContent = caveats.join(" · ");
  element("caveats").hidden = !caveats.length;
}

function isDark() {
  return chosen("theme") ? chosen("theme") === "dark" : prefersDark.matches;
}

function show() {
  const { filter, weights, other, tree, zoomed, isMatch, view, unit } = current;

  document.documentElement.classList.toggle("dark", isDark());
  showHeading();
  showMenus();
  for (const each of VIEWS) {
    element(each).hidden = each !== view;
    element(`show-${each}`).ariaSelected = String(each === view);
  }
  if (searchBox.value !== chosen("search")) searchBox.value = chosen("search");
  invertedBox.checked = tree.isInverted;
  element("legend").hidden = view !== "flame";
  /** @type {HTMLButtonElement} */ (element("reset")).disabled = !["zoom", "search", "range"].some(chosen);

  rememberTracks({ ...filter, range: null }, () => timeline.weigh(filter));
  timeline.range = filter.range;
  timeline.draw();
  flame.showsOld = !filter.event;
  if (view === "flame") flame.show(tree, zoomed, isMatch);
  if (view === "methods") {
    methods.weigh(weights, other, filter, unit);
    methods.show(isMatch, chosen("sort"), chosenLabel("method"));
  }
  describe(null);
}

/** @param {(event: ProfileEvent) => string} textOf */
function linesOf(textOf) {
  return facts.events.map(textOf).filter(Boolean).join("\n");
}

function showFacts() {
  const list = {
    Began: began,
    Events: facts.events.map(({ name, timing }) => (timing ? `${name} (${timing})` : name)).join(", "),
    Processes: [...new Set(recorded.properties.process)]
      .map((label) => recorded.labels[label].slice(1, -1))
      .join(", "),
    Threads: amount([...new Set(recorded.properties.thread)].filter(Boolean).length, "count").replace(
      /^0$/,
      "",
    ),
    Quality: facts.quality,
    "By event":
      facts.events.length > 1 ? linesOf(({ name, quality }) => quality && `${name}: ${quality}`) : "",
    "Inferred leaves": linesOf((event) => event.inferred),
    Approximate: linesOf((event) => event.approximate),
    "Lowered rate": facts.shed
      ? `${amount(facts.shed, "samples")} were passed over to keep up, and the others weighted`
      : "",
    "Written by": `hotwalk ${facts.version}`,
  };
  element("answer-text").textContent = facts.summary;
  document.title = element("title").textContent = facts.title;
  for (const [name, text] of Object.entries(list).filter(([, value]) => value)) {
    append(element("fact-list"), "dt", name);
    append(element("fact-list"), "dd", text);
  }
  const legend = facts.isComparison
    ? [
        ["Grew", "hsl(4 90% 68%)"],
        ["Shrank", "hsl(215 90% 68%)"],
      ]
    : recorded.kinds.map((kind) => [
        kind === 2 && recorded.kinds[0] < 2 ? "Compiled" : KINDS[kind].name,
        kindColour(kind, 4),
      ]);
  for (const [name, colour] of legend) append(element("legend"), "span", name).style.borderColor = colour;
}

/** @type {Record<string, () => void>} */
const COMMANDS = {
  1: () => choose({ view: "" }),
  2: () => choose({ view: "methods" }),
  3: () => choose({ view: "facts" }),
  4: () => choose({ view: "answers" }),
  "?": () => choose({ view: "facts" }),
  "/": () => searchBox.select(),
  i: () => choose({ inverted: chosen("inverted") ? "" : "1", zoom: "" }),
  t: () => choose({ theme: isDark() ? "light" : "dark" }),
  m: () => choose({ view: "methods", method: recorded.labels[(flame.pointed ?? current.zoomed).label] }),
  Escape: () => choose({ zoom: "", search: "", range: "" }),
};

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether it meant anything
 */
function press(event) {
  const { key, target } = event;

  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (target === searchBox && (key === "Escape" || key === "Enter")) searchBox.blur();
  if (key !== "Escape" && (target === searchBox || target instanceof HTMLSelectElement)) return false;
  if (Object.hasOwn(COMMANDS, key)) COMMANDS[key]();
  else if (target === timeline.canvas) return timeline.press(event);
  else if (key === "Enter" && target instanceof HTMLButtonElement) return false;
  else return current.view === "flame" ? flame.press(key) : current.view === "methods" && methods.press(key);
  return true;
}

element("measure").after(
  ...facts.properties.map(({ name, title }) =>
    Object.assign(document.createElement("select"), { id: name, ariaLabel: title }),
  ),
);
VIEWS.forEach((view, index) => element(`show-${view}`).addEventListener("click", COMMANDS[index + 1]));
for (const id of ["event", "measure", ...PROPERTIES])
  element(id).addEventListener("change", () =>
    choose({
      ...(id === "event" && { measure: "" }),
      [id]: /** @type {HTMLSelectElement} */ (element(id)).value,
    }),
  );
element("theme").addEventListener("click", COMMANDS.t);
element("reset").addEventListener("click", COMMANDS.Escape);
invertedBox.addEventListener("change", COMMANDS.i);
searchBox.addEventListener("input", () => choose({ search: searchBox.value }));
prefersDark.addEventListener("change", show);
addEventListener("resize", show);
addEventListener("keydown", (event) => press(event) && event.preventDefault());
addEventListener("popstate", () => {
  choices = new URLSearchParams(location.hash.slice(1));
  choose({});
});

showFacts();
show();
