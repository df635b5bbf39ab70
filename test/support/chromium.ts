import { chromium, type Page } from 'playwright-core';
import { PASSWORD, ROOT_EMAIL } from './cms-process.js';
import { requireProgram } from './system-packages.js';

/** Leads to loopback, but is no secure context: no `randomUUID`, locks or clipboard API. */
const PLAIN_HOST = 'console.test';

export const onPlainHttp = (url: string) => url.replace('127.0.0.1', PLAIN_HOST);

const DISABLED_FEATURES = [
  // Each new profile would load the address bar's pop-ups as web pages, for a second of CPU.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // Chromium reads the last such list only, so this one repeats Playwright's.
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView',
  'ThirdPartyStoragePartitioning',
];

export const launchChromium = () =>
  chromium.launch({
    executablePath: requireProgram('chromium'),
    args: [
      `--disable-features=${DISABLED_FEATURES.join()}`,
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });

export async function signIn(page: Page, email = ROOT_EMAIL) {
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  await page.locator('#main').waitFor();
}
