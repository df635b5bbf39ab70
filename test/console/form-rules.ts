import { expect } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { eventually, Gate } from '../support/waiting.js';
import { button, toast, warnsBeforeUnload } from './browser.js';
import { loaded, NOT_A_LATER_ROW, OPENERS } from './page-list.js';

/** Every other POST must keep its key until its outcome is known. */
const HARMLESS_TWICE = /\/(revoke|permissions|flush(\/\w+)?|test) |"dry_run":true/;
const FORM = 'form.form:has(.form-actions)';
const NO_RESPONSE = 'The server did not answer';
const TEXTS: Record<string, string> = {
  password: 'a-long-enough-password',
  email: 'typed@example.com',
  'datetime-local': '2099-01-01T09:00',
};

/** Checks the rules that every form, dialog and action shares. No write reaches the server. */
export class FormRules {
  /** The paths of the writes that were checked. */
  readonly covered = new Set<string>();
  private writes: { request: string; key: string }[] = [];
  private gate = new Gate();

  constructor(private readonly page: Page) {}

  async start() {
    await this.page.route('**/api/admin/**', async (route) => {
      const request = route.request();
      if (request.method() === 'GET') return route.fallback();
      const line = `${request.method()} ${new URL(request.url()).pathname}`;
      this.covered.add(line);
      const key = request.headers()['idempotency-key']!;
      this.writes.push({ request: `${line} ${request.postData()}`, key });
      await this.gate.pass();
      await route.abort('connectionreset');
    });
  }

  async checkPage(openers = OPENERS) {
    for (const opener of await this.page.locator(openers).elementHandles()) {
      await opener.click();
      await this.checkDialog(this.page.locator('.dialog').first());
    }
    const buttons = `#main button:not([aria-haspopup], [aria-disabled=true], form *)${NOT_A_LATER_ROW}`;
    for (const each of await this.page.locator(buttons).elementHandles()) {
      if (!(await each.isVisible())) continue;
      this.expectWrites().open();
      await each.dblclick({ delay: 40 });
      if (this.writes.length > 0) await this.checkLostAction(() => each.click());
    }
    const form = this.page.locator(`#main ${FORM}`);
    if (await form.count()) await this.checkForm(form);
  }

  private async checkDialog(dialog: Locator) {
    await dialog.waitFor();
    await loaded(this.page);
    const confirming = dialog.locator('.dialog-actions .button-danger');
    if (await button(dialog, 'Apply filter').count()) {
      // A filter saves nothing.
    } else if (await dialog.locator(FORM).count()) {
      await this.checkForm(dialog.locator(FORM), dialog);
    } else if (await confirming.count()) {
      const phrase = dialog.locator('label code');
      if (await phrase.count()) await dialog.locator('input').fill(await phrase.innerText());
      await this.checkWrite(confirming, dialog);
    }
    if (await dialog.count()) await button(dialog, 'Close').click();
    await dialog.waitFor({ state: 'detached' });
  }

  /** Unsaved input is never dropped without a question. */
  private async checkForm(form: Locator, dialog?: Locator) {
    const { page } = this;
    expect(await warnsBeforeUnload(page)).toBe(false);
    await typeInto(form);
    expect(await warnsBeforeUnload(page)).toBe(true);
    const typed = await valuesIn(form);
    const drop = form.getByRole('button', { name: /^(Cancel|Revert)$/ });
    const exits = [() => drop.click()];
    if (dialog) exits.push(() => page.keyboard.press('Escape'));
    if (await page.locator('.dialog-drawer').count()) exits.push(() => page.mouse.click(5, 5));
    for (const exit of exits) {
      await exit();
      await button(page, 'Keep editing').click();
      await page.getByRole('alertdialog').waitFor({ state: 'detached' });
      expect(await valuesIn(form)).toEqual(typed);
    }

    // The schedule's dialog hands its time to the entry's form, which is checked by itself.
    const submit = form.locator('[type=submit]').first();
    if ((await submit.innerText()) !== 'Save and schedule') {
      await this.checkWrite(submit, dialog);
      expect(await valuesIn(form)).toEqual(typed);
    }
    await drop.click();
    await button(page, 'Discard changes').click();
    await eventually(async () => expect(await warnsBeforeUnload(page)).toBe(false));
  }

  /** A dialog outlasts its request and shows the outcome, and a second press is a safe retry. */
  private async checkWrite(submit: Locator, dialog?: Locator) {
    const gate = this.expectWrites();
    await submit.click();
    await eventually(() => expect(this.writes).toHaveLength(1));
    expect(await warnsBeforeUnload(this.page)).toBe(true);
    if (dialog) {
      await this.page.keyboard.press('Escape');
      await button(dialog, 'Close').dispatchEvent('click');
      await button(dialog, 'Cancel').dispatchEvent('click');
    }
    gate.open();
    const failure = (dialog ?? this.page).getByRole('alert').filter({ hasText: NO_RESPONSE });
    await failure.waitFor();
    await submit.click();
    await this.expectSafeRetry();
    await failure.waitFor();
  }

  /** A double click sends one request, whose failure is shown. */
  private async checkLostAction(press: () => Promise<void>) {
    const dismiss = async () => {
      await toast(this.page, NO_RESPONSE);
      await this.page.locator('.toast[data-type=error] [aria-label=Dismiss]').click();
      await this.page.locator('.toast[data-type=error]').waitFor({ state: 'detached' });
    };
    await dismiss();
    expect(this.writes).toHaveLength(1);
    await press();
    await this.expectSafeRetry();
    await dismiss();
  }

  private async expectSafeRetry() {
    await eventually(() => expect(this.writes).toHaveLength(2));
    const [first, second] = this.writes;
    expect(first!.key).toMatch(/^console-/);
    const mustRepeat = first!.request.startsWith('POST') && !HARMLESS_TWICE.test(first!.request);
    if (mustRepeat) expect(second).toEqual(first);
  }

  private expectWrites() {
    this.writes = [];
    return (this.gate = new Gate());
  }
}

/** Changes the form's first input, and fills in those that are required. */
async function typeInto(form: Locator) {
  const inputs = await form
    .locator(':is(input, textarea):not([readonly], [type=checkbox], [type=radio])')
    .elementHandles();
  if (inputs.length === 0) {
    const radios = form.locator('[type=radio]:not(:checked)');
    return ((await radios.count()) ? radios : form.locator('[type=checkbox]')).first().click();
  }
  for (const select of await form.locator('select[aria-required=true]').elementHandles()) {
    if (!(await select.inputValue())) await select.selectOption({ index: 1 });
  }
  for (const input of inputs) {
    const isMissing =
      (await input.getAttribute('aria-required')) === 'true' && !(await input.inputValue());
    if (input !== inputs[0] && !isMissing) continue;
    await input.fill(TEXTS[(await input.getAttribute('type')) ?? ''] ?? 'typed');
  }
}

const valuesIn = (form: Locator) =>
  form
    .locator('input, textarea, select')
    .evaluateAll((all) => all.map((each: any) => [each.value, each.checked]));
