// Uses a page as a person would, and prints what it showed. Usage: node drive.js CHROMIUM PAGE
const { chromium } = require("playwright-core");
const { pathToFileURL } = require("node:url");

const ROW_HEIGHT = 18;

async function drive(page, file) {
  const seen = { errors: [], requests: 0, threads: [] };
  page.on("pageerror", (error) => seen.errors.push(error.message));
  page.on("dialog", (dialog) => seen.errors.push(dialog.message()));
  page.on("request", () => seen.requests++);
  await page.goto(pathToFileURL(file).href);

  const box = await page.locator("#graph").boundingBox();
  const pointAt = async (x, depth) => {
    await page.mouse.move(box.x + x, box.y + box.height - (depth + 0.5) * ROW_HEIGHT);
    return page.textContent("#details");
  };
  const picture = () => page.locator("#graph").screenshot();

  seen.title = await page.title();
  seen.images = await page.locator("img").count();
  seen.root = await pointAt(100, 0);
  for (let x = 5; x < box.width; x += 15) seen.threads.push(await pointAt(x, 1));

  const plain = await picture();
  await page.keyboard.press("/");
  await page.keyboard.type("onerror|latin");
  seen.matched = await page.textContent("#matched");
  seen.matchesArePainted = !plain.equals(await picture());
  await page.fill("#search", "onerror=alert(");
  seen.matchedByInvalidPattern = await page.textContent("#matched");

  seen.beforeZoom = await pointAt(box.width / 2, 1);
  await page.mouse.down();
  await page.mouse.up();
  seen.afterZoom = await pointAt(5, 1);
  await page.keyboard.press("Escape");
  seen.afterEscape = await pointAt(box.width / 2, 1);
  return seen;
}

async function main(executablePath, file) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    console.log(JSON.stringify(await drive(await browser.newPage(), file)));
  } finally {
    await browser.close();
  }
}

main(process.argv[2], process.argv[3]);
