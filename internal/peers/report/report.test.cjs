const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { launch, report, sample, sparktune, work } = require('./harness.cjs');

const dates = ['2026_03_02', '2026_03_09'];
const byName = new Intl.Collator('en', { numeric: true }).compare;
let browser;
let fleet;

before(async () => {
  browser = await launch();
  fleet = report('sample', sample, dates);
});
after(() => browser.close());

// visit runs check on a page, and fails on anything in the console, any pop-up, and any request but the page's own.
async function visit(url, options, check) {
  const context = await browser.newContext({ offline: true, viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on('console', (message) => faults.push(`console: ${message.text()}`));
  page.on('pageerror', (error) => faults.push(`error: ${error.message}`));
  page.on('dialog', (dialog) => { faults.push(`pop-up: ${dialog.message()}`); dialog.dismiss(); });
  page.on('request', (request) => { if (request.url() !== url.split('#')[0]) faults.push(`request: ${request.url()}`); });
  try {
    await page.goto(url);
    await check(page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}

const ready = (view) => view.locator('.sparktune[data-state="ready"]').waitFor();
const table = (view) => view.locator('table[aria-label="Planned clusters"]');
const names = (view) => table(view).locator('tbody [data-cluster]').allTextContents();
const sortBy = (view, title) => table(view).locator('th').getByText(title, { exact: true }).click();
const filter = (view, text) => view.getByLabel('Filter Planned clusters').fill(text);
const drawn = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

// exercise sorts, filters and opens a cluster, and compares what it sees with the plan.
async function exercise(view, plan, cluster) {
  await ready(view);
  const shown = (await names(view)).length;
  const all = plan.clusters.map((c) => c.name).sort(byName);
  const bySaving = plan.clusters.toSorted((a, b) => b.bills.saving - a.bills.saving).map((c) => c.name);
  assert.deepEqual(await names(view), bySaving.slice(0, shown));
  await sortBy(view, 'Saving');
  assert.deepEqual(await names(view), bySaving.toReversed().slice(0, shown));
  await sortBy(view, 'Cluster');
  assert.deepEqual(await names(view), all.slice(0, shown));
  await sortBy(view, 'Cluster');
  assert.deepEqual(await names(view), all.toReversed().slice(0, shown));

  const recipe = cluster.recipes.at(-1);
  await filter(view, 'no-such-thing');
  assert.deepEqual(await names(view), []);
  await filter(view, `${cluster.name.toUpperCase()} ${recipe.name}`);
  assert.deepEqual(await names(view), [cluster.name]);

  await table(view).locator('[data-cluster]').click();
  const dialog = view.locator('dialog[open]');
  assert.equal(await dialog.locator('h2').textContent(), cluster.name);
  await dialog.locator('svg .planned .stroke').first().waitFor({ state: 'attached' });
  await dialog.locator('label select').selectOption({ index: cluster.recipes.length - 1 });
  assert.equal(await dialog.locator('label option:checked').textContent(), recipe.name);
  const properties = (await dialog.locator('.snippets pre').first().textContent()).split('\n').map((line) => line.split('='));
  assert.deepEqual(Object.fromEntries(properties), recipe.spark);
  await dialog.getByText('Copy', { exact: true }).first().click();
  await dialog.getByText('Copied').waitFor();
  await dialog.getByText('Close', { exact: true }).click();
  await dialog.waitFor({ state: 'detached' });
}

function host(name, body) {
  const file = path.join(work, name);
  fs.writeFileSync(file, `<!doctype html><meta charset="utf-8">${body}`);
  return pathToFileURL(file).href;
}

test('sorts, filters and opens a cluster', () => visit(fleet.url, {}, async (page) => {
  await exercise(page, fleet.plan, fleet.plan.clusters[0]);
  assert.deepEqual(await page.locator('nav button').allTextContents(), ['Fleet', 'Cost', 'Quota', 'History', 'Problems']);
  await filter(page, '');
  await page.getByLabel('Kinds in Planned clusters').selectOption('Given more resources');
  const raised = fleet.plan.clusters.filter((c) => c.promoted_from || c.recipes.some((r) => r.heap_boost || r.driver_boost));
  assert.deepEqual((await names(page)).sort(), raised.map((c) => c.name).sort());
}));

test('works from the keyboard', () => visit(fleet.url, {}, async (page) => {
  await ready(page);
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
  await press('Tab', 'Enter', 'Tab');
  await page.keyboard.type('search_synonyms');
  for (let tabs = 0; tabs < 20 && (await focused()) !== 'dp-search-index'; tabs++) await press('Tab');
  await press('Enter');
  const chart = page.locator('dialog[open] .card:has(svg)').first();
  await chart.locator('svg .stroke').first().waitFor({ state: 'attached' });
  await chart.locator('svg').press('Home');
  const { observed, planned } = fleet.plan.clusters.find((c) => c.name === 'dp-search-index');
  const starts = [observed, planned].map(([{ steps: [first] }]) => String(first.primary + (first.secondary ?? 0)));
  assert.deepEqual(await chart.locator('.legend b').allTextContents(), starts);
  await press('Escape');
  assert.equal(await focused(), 'dp-search-index');
}));

test('an address opens its cluster', () => visit(`${fleet.url}#cluster=dp-search-index`, {}, async (page) => {
  assert.equal(await page.locator('dialog[open] h2').textContent(), 'dp-search-index');
  await page.keyboard.press('Escape');
  await page.waitForURL(fleet.url);
}));

test('the first screen reads without scripts', () => visit(fleet.url, { javaScriptEnabled: false }, async (page) => {
  assert.equal(await page.locator('.figure strong').textContent(), `€${Number(fleet.plan.bills.saving).toFixed(2)}`);
  assert(await page.locator('.undrawn').isVisible());
}));

test('fits a phone, in the dark', () => visit(fleet.url, { viewport: { width: 360, height: 740 }, colorScheme: 'dark' }, async (page) => {
  await exercise(page, fleet.plan, fleet.plan.clusters[1]);
  await table(page).locator('[data-cluster]').click();
  await page.locator('dialog[open]').waitFor();
  const overflowing = await page.locator('html, dialog, .scroller').evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent.slice(0, 60)));
  assert.deepEqual(overflowing, []);
  assert.equal(await page.locator('.sparktune').evaluate((e) => getComputedStyle(e).backgroundColor), 'rgb(17, 21, 27)');
}));

test('works in a sandboxed frame', () => {
  const source = fs.readFileSync(fleet.file, 'utf8').replaceAll('&', '&amp;').replaceAll('"', '&quot;');
  const url = host('frame.html', `<iframe sandbox="allow-scripts" width="1000" height="700" srcdoc="${source}"></iframe>`);
  return visit(url, {}, async (page) => {
    const frame = page.frameLocator('iframe');
    await frame.locator('nav').getByText('Cost').click();
    await exercise(frame, fleet.plan, fleet.plan.clusters[2]);
  });
});

test('works twice in one document, and leaves that document alone', () => visit(host('cells.html', '<h1 class="card">Notebook</h1>'), {}, async (page) => {
  const style = () => page.locator('body > h1').evaluate((e) => `${getComputedStyle(e).font} ${getComputedStyle(e).padding}`);
  const before = await style();
  // A notebook puts the markup in a cell and runs its scripts. A policy has no effect there but a console message.
  const source = fs.readFileSync(fleet.file, 'utf8').replace(/<meta http-equiv[^>]*>/, '');
  for (const cell of [0, 1]) {
    await page.evaluate((markup) => document.body.appendChild(document.createElement('div')).append(document.createRange().createContextualFragment(markup)), source);
    await exercise(page.locator('body > div').nth(cell), fleet.plan, fleet.plan.clusters[cell]);
  }
  assert.equal(await style(), before);
}));

test('awkward names stay text', () => {
  const awkward = `</script><img src=x onerror=alert(1)>"'&amp;$(id)\${x}{{.}}<!--日本`;
  // The loaders refuse a cluster's name that has a slash.
  const suffix = (name) => (name.startsWith('cluster') ? awkward.replace('/', '') : awkward);
  const base = path.join(work, 'awkward');
  fs.cpSync(path.join(sample, 'inputs'), path.join(base, 'inputs'), { recursive: true });
  for (const file of fs.readdirSync(base, { recursive: true }).filter((name) => name.endsWith('.csv'))) {
    const text = fs.readFileSync(path.join(base, file), 'utf8');
    const quoted = (name) => `"${(name + suffix(name)).replaceAll('"', '""')}"`;
    fs.writeFileSync(path.join(base, file), text.replace(/(?<=^|,)(cluster-wf-fraud-scoring|fraud_score\.json|dag_fraud_scoring)(?=,|$)/gm, quoted));
  }
  const { plan, url } = report('awkward', base, dates);
  const cluster = plan.clusters.find((c) => c.name.endsWith(suffix('cluster')));
  assert(cluster.recipes.at(-1).name.endsWith(awkward));
  return visit(url, {}, async (page) => {
    await exercise(page, plan, cluster);
    assert((await page.locator('.summary').textContent()).includes(cluster.name));
    assert.equal(await page.locator('img').count(), 0);
    assert.equal(await page.locator('script').count(), 1);
  });
});

test('stays small at 1,000 clusters of 20 recipes, and prints them all', (t) => {
  for (const week of ['0', '1']) sparktune('mock', '--out', 'large', '--clusters', '1000', '--recipes', '20', '--week', week);
  const { plan, file, url } = report('large', 'large', dates);
  return visit(url, {}, async (page) => {
    await ready(page);
    await drawn(page);
    const metrics = await page.context().newCDPSession(page);
    await metrics.send('Performance.enable');
    const cpu = async () => (await metrics.send('Performance.getMetrics')).metrics.find((m) => m.name === 'ProcessTime').value;
    const timed = async (what, act) => {
      const start = await cpu();
      await act();
      await drawn(page);
      t.diagnostic(`${what}: ${Math.round(1000 * ((await cpu()) - start))} ms of the page's CPU`);
    };
    t.diagnostic(`file: ${(fs.statSync(file).size / 1e6).toFixed(1)} MB`);
    await timed('load', async () => { await page.reload(); await ready(page); });
    await timed('sort', () => sortBy(page, 'Cluster'));
    await timed('filter', () => filter(page, plan.clusters.at(-1).name));
    await timed('open', async () => { await table(page).locator('[data-cluster]').click(); await page.locator('dialog[open]').waitFor(); });
    await page.keyboard.press('Escape');
    await page.waitForURL(url);
    await page.reload();

    await exercise(page, plan, plan.clusters.at(-1));
    assert(await page.locator('*').count() < 10_000);
    await filter(page, '');
    await page.getByText('Show 100 more').first().click();
    assert.equal((await names(page)).length, 115);
    await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
    assert.equal((await names(page)).length, 1000);
    await page.evaluate(() => dispatchEvent(new Event('afterprint')));
    assert.equal((await names(page)).length, 115);
  });
});
