import { ApiError, type Exchange } from '../../api/http.js';
import { Declined } from '../../forms/use-submission.js';
import type { Ask } from '../../ui/question.js';

/** The server refuses a change that would erase translations. This asks the user, and then insists. */
export async function sendSparingTranslations(
  ask: Ask,
  send: (query?: Exchange['query']) => Promise<unknown>,
): Promise<void> {
  try {
    await send();
  } catch (error) {
    if (!(error instanceof ApiError && error.code === 'translations_exist')) throw error;
    const choice = await ask({
      title: 'Erase translations?',
      description:
        'Entries have translations that this change leaves no place for. They would be erased.',
      decline: 'Keep editing',
      choices: { erase: 'Erase them and save' },
      destructive: true,
    });
    if (!choice) throw new Declined();
    await send({ discard_translations: 'true' });
  }
}
