// Makes reports with the real command, in the folder that the script run provides.
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

const { CHROMIUM, REPORT_WORK: work, REPORT_SAMPLE: sample } = process.env;

const sparktune = (...args) => execFileSync(path.join(work, 'sparktune'), args, { cwd: work, maxBuffer: 2 ** 30, stdio: 'pipe' });

// report plans the dates of a base, and returns the last one's plan with its page.
function report(name, base, dates, ...flags) {
  const folders = dates.map((date) => path.join(`${name}-plans`, date));
  const plans = dates.map((date, i) => sparktune('tune', date, '--base', base, '--out', folders[i], '--json', ...flags));
  const file = path.join(work, `${name}.html`);
  sparktune('report', folders.at(-1), '--out', file, ...folders.slice(0, -1).flatMap((folder) => ['--earlier', folder]));
  return { plan: JSON.parse(plans.at(-1)), file, url: pathToFileURL(file).href };
}

const launch = () => chromium.launch({ executablePath: CHROMIUM });

module.exports = { launch, report, sample, sparktune, work };
