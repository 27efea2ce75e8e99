// Saves the first screen of the sample fleet's report, for the README.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { launch, report, sample } = require('./harness.cjs');

async function main(target) {
  const { url } = report('screenshot', sample, ['2026_03_02'], '--strategy', 'optimal');
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
    await page.goto(url);
    await page.waitForSelector('[data-state="ready"]');
    const { y, height } = await page.locator('.summary').boundingBox();
    const picture = await page.screenshot({ fullPage: true, clip: { x: 0, y: 0, width: 1200, height: Math.ceil(y + height) + 18 } });
    assert(picture.length < 200_000, `the picture has ${picture.length} bytes`);
    fs.writeFileSync(target, picture);
  } finally {
    await browser.close();
  }
}

main(process.argv[2]);
