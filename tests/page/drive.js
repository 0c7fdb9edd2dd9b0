// Uses a page as a person would, and prints what it showed. Usage: node drive.js CHROMIUM SCENARIO PAGE
const { chromium } = require("playwright-core");
const { pathToFileURL } = require("node:url");

const ROW_HEIGHT = 18;

async function pointAt(page, share, depth) {
  const box = await page.locator("#graph").boundingBox();
  const offset = (depth + 0.5) * ROW_HEIGHT;
  await page.mouse.move(
    box.x + share * box.width,
    box.y + ((await page.isChecked("#inverted")) ? offset : box.height - offset),
  );
  return page.textContent("#details");
}

function rowsOf(page, selector) {
  return page.$$eval(`${selector} tr:has(td)`, (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
}

async function graph(page, seen) {
  const picture = () => page.locator("#graph").screenshot();

  seen.title = await page.title();
  seen.root = await pointAt(page, 0.1, 0);
  seen.threads = await page.locator("#thread option").allTextContents();
  const plain = await picture();
  await page.keyboard.press("/");
  await page.keyboard.type("onerror|latin");
  seen.matched = await page.textContent("#matched");
  seen.matchesArePainted = !plain.equals(await picture());
  await page.fill("#search", "onerror=alert(");
  seen.matchedByInvalidPattern = await page.textContent("#matched");

  seen.beforeZoom = await pointAt(page, 0.5, 1);
  await page.mouse.down();
  await page.mouse.up();
  seen.afterZoom = await pointAt(page, 0.005, 1);
  await page.reload();
  seen.afterReload = [await pointAt(page, 0.995, 1), await page.inputValue("#search")];
  await page.keyboard.press("Escape");
  seen.afterEscape = await pointAt(page, 0.5, 1);
  await page.goBack();
  seen.afterBack = await pointAt(page, 0.005, 1);

  const paper = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  seen.papers = [await paper()];
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForSelector("html.dark");
  seen.papers.push(await paper());
  await page.click("#theme");
  seen.papers.push(await paper());
}

async function caveats(page, seen) {
  for (const event of ["cpu", "alloc"]) {
    await page.selectOption("#event", event);
    seen[event] = [await page.locator("#summary").innerText(), await page.locator("#caveats").innerText()];
  }
}

async function filters(page, seen) {
  const total = () => pointAt(page, 0.5, 0);
  const drag = async (from, to) => {
    const { y } = await page.locator("#timeline").boundingBox();
    await page.mouse.move(from, y + 25);
    await page.mouse.down();
    await page.mouse.move(to, y + 25, { steps: 3 });
    await page.mouse.up();
    return total();
  };

  seen.cpu = await total();
  await page.selectOption("#event", "wall");
  seen.wall = await total();
  seen.wallHeading = await page.locator("#summary").textContent();
  await page.selectOption("#state", "[blocked: Object.wait, sleeping]");
  seen.waiting = await total();
  await page.selectOption("#state", "");
  await page.selectOption(
    "#thread",
    await page.locator("#thread option", { hasText: /^Finalizer / }).getAttribute("value"),
  );
  seen.finalizer = await total();
  const timeline = await page.locator("#timeline").boundingBox();
  const quarter = 170 + (timeline.width - 170) / 4;
  seen.parts = [await drag(5, quarter), await drag(quarter, timeline.width - 1)];
  await page.reload();
  seen.afterReload = await total();
  await page.focus("#timeline");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowRight");
  seen.byKeys = await total();
  await page.keyboard.press("3");
  seen.facts = await page.textContent("#fact-list");
}

async function methods(page, seen) {
  await page.keyboard.press("i");
  seen.inverted = [await pointAt(page, 0.01, 1), await pointAt(page, 0.01, 2)];
  await page.keyboard.press("i");
  seen.byKeys = [];
  for (const key of ["ArrowUp", "ArrowUp", "ArrowRight", "Enter"]) {
    await page.keyboard.press(key);
    seen.byKeys.push(await page.textContent("#details"));
  }
  seen.zoomed = await pointAt(page, 0.01, 2);
  await page.click("#show-methods");
  seen.bySelf = await rowsOf(page, "#method-list");
  await page.click("#sort-total");
  seen.byTotal = await rowsOf(page, "#method-list");
  await page.click("#sort-name");
  await page.click("#sort-name");
  seen.byNameBackwards = await rowsOf(page, "#method-list");
  await page.click("#method-list td:text-is('A.parse')");
  for (const table of ["callers", "callees", "lines"]) seen[table] = await rowsOf(page, `#${table}`);
  await page.click("#callees td:text-is('A.read')");
  seen.followed = await page.locator("#method h2").first().textContent();
}

async function comparison(page, seen) {
  seen.newSide = [await pointAt(page, 0.01, 2), await pointAt(page, 0.99, 2)];
  await page.selectOption("#event", "old");
  seen.oldSide = await pointAt(page, 0.01, 2);
  await page.click("#show-methods");
  seen.changes = await rowsOf(page, "#method-list");
}

async function pauses(page, seen) {
  const box = await page.locator("#timeline").boundingBox();
  seen.marks = [];
  for (let x = 200; x < box.width; x += 25) {
    await page.mouse.move(box.x + x, box.y + box.height - 10);
    seen.marks.push(await page.locator("#timeline").getAttribute("title"));
  }
  seen.caveats = await page.textContent("#caveats");
  await page.keyboard.press("4");
  seen.summary = await page.innerText("#answers");
}

/** For the benchmark: the time to the first picture, and that of each zoom until it is drawn. */
async function timing(page, seen) {
  seen.open = await page.evaluate(
    "new Promise((done) => requestAnimationFrame(() => done(performance.now())))",
  );
  await page.evaluate(`globalThis.zooms = [];
    addEventListener("click", () => (globalThis.clickedAt = performance.now()), true);
    addEventListener("click", () => requestAnimationFrame(() => setTimeout(() => zooms.push(performance.now() - globalThis.clickedAt))));`);
  for (const [share, depth] of [
    [0.3, 3],
    [0.6, 8],
    [0.5, 0],
    [0.8, 5],
    [0.2, 12],
    [0.5, 1],
  ]) {
    await pointAt(page, share, depth);
    await page.mouse.down();
    await page.mouse.up();
    await page.waitForTimeout(300);
  }
  seen.zooms = await page.evaluate("zooms");
}

async function main(executablePath, scenario, file) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage();
    const seen = { errors: [] };
    page.on("pageerror", (error) => seen.errors.push(error.message));
    page.on("dialog", (dialog) => seen.errors.push(dialog.message()));
    page.on("request", (request) => request.isNavigationRequest() || seen.errors.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    await { graph, filters, methods, comparison, caveats, pauses, timing }[scenario](page, seen);
    if (await page.locator("img").count()) seen.errors.push("a name has become markup");
    console.log(JSON.stringify(seen));
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
