// The moves of tests/acceptance/vendor.flow in Playwright, for `./dev bench vendor`.
// Prints its URL. Each POST of `{ vendor, preview }` enters that vendor, and answers with `{ ms, screenshots }`.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";

const [executablePath, portal] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
browser.on("disconnected", () => process.exit(1));

const filling = (page, vendor) => [
  () => page.goto(`${portal}/vendors`),
  () => page.getByRole("link", { name: "Create vendor" }).click(),
  () => page.getByRole("textbox", { name: "Company name" }).fill(vendor.company_name),
  () => page.getByRole("combobox", { name: "Country" }).selectOption(vendor.country),
  () => page.getByRole("textbox", { name: "Tax ID" }).fill(vendor.tax_id),
  () => page.getByRole("combobox", { name: "Risk level" }).selectOption(vendor.risk_level),
];

const previewing = (page, vendor) => [
  ...filling(page, vendor),
  () => page.getByRole("button", { name: "Submit" }).click({ trial: true }),
];

const submitting = (page, vendor) => [
  ...filling(page, vendor),
  () => page.getByRole("button", { name: "Submit" }).click(),
  () => page.getByRole("heading", { name: "Vendor created" }).waitFor(),
];

async function pass(movesOf, vendor, screenshots) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const page = await context.newPage();
  for (const move of movesOf(page, vendor)) {
    await move();
    await page.waitForLoadState();
    screenshots.push(await page.screenshot({ type: "jpeg", quality: 70, caret: "initial" }));
  }
  return context;
}

async function enter({ vendor, preview }) {
  const screenshots = [];
  const start = performance.now();
  const contexts = preview ? [await pass(previewing, vendor, screenshots)] : [];
  contexts.push(await pass(submitting, vendor, screenshots));
  const query = new URLSearchParams({ company_name: vendor.company_name });
  await (await fetch(`${portal}/api/vendors?${query}`)).json();
  const ms = performance.now() - start;
  // Off the clock, as flowvm does not wait for a context to close either.
  for (const context of contexts) await context.close();
  return { ms, screenshots: screenshots.length };
}

const server = createServer(async (request, response) => {
  response.end(JSON.stringify(await enter(await json(request)).catch((error) => ({ error: error.message }))));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
