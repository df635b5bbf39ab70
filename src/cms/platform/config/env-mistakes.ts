import { parse } from 'dotenv';
import { distance } from 'fastest-levenshtein';
import { FEATURES, isEnabled } from './features.js';
import { ALL_SETTINGS } from './server-settings.js';
import { parseList } from './setting.decorators.js';

// These mistakes stop the boot. A server that went on with a default in place of what was meant
// could write to the wrong database, or run with half a secret.

const VARIABLES = ALL_SETTINGS.map(({ variable }) => variable);

/** Whether a letter or two is wrong. Short names such as `CACHE_URL` and `CACHE_TTL` differ on purpose. */
const isNear = (given: string, name: string): boolean =>
  distance(given.toLowerCase(), name.toLowerCase()) <= (name.length < 12 ? 1 : 2);

/** Names that are nearly those of settings which are not set, and so were probably meant as them. */
export function nearMisses(environment: NodeJS.ProcessEnv): string[] {
  const unset = VARIABLES.filter((variable) => environment[variable] === undefined);
  return Object.keys(environment)
    .filter((name) => !VARIABLES.includes(name))
    .flatMap((name) => {
      const meant = unset.find((variable) => isNear(name, variable));
      return meant
        ? `${name} is not a setting. Did you mean ${meant}? If not, set ${meant} too; it may be empty`
        : [];
    });
}

/** Names in `LYEVE_PLUGINS` that are nearly those of features which it leaves out. */
export function misspeltFeatures(environment: NodeJS.ProcessEnv): string[] {
  const listed = parseList(environment.LYEVE_PLUGINS ?? '');
  const leftOut = FEATURES.filter((feature) => !isEnabled(feature, listed));
  return listed.flatMap((name) => {
    const meant = leftOut.find((feature) => isNear(name, feature));
    return meant
      ? `LYEVE_PLUGINS names "${name}", which is no feature. Did you mean ${meant}?`
      : [];
  });
}

/** Lines of `.env` that don't set what they seem to. A value is never shown. */
export function misreadLines(text: string): string[] {
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    const problem = problemWith(line);
    return problem ? `.env, line ${at + 1}: ${problem}` : [];
  });
}

function problemWith(line: string): string | undefined {
  const [[name, value] = []] = Object.entries(parse(line));
  if (name === undefined || value === undefined) {
    const meant = line
      .split('#', 1)[0]
      ?.split(/\W+/)
      .find((word) => VARIABLES.includes(word));
    return meant && `this line sets nothing. Write it as ${meant}=value`;
  }
  if (!VARIABLES.includes(name)) return undefined;
  if (/^[^#]*[^\s#]#/.test(line) && !/^[^=:]*[=:]\s*['"`]/.test(line)) {
    return `${name} ends at its #, which starts a comment. To keep the #, put the value in single quotes`;
  }
  if (/^[‘’“”„]/.test(value)) return `${name} is in curly quotes, which count as part of its value`;
  if (value.includes('\ufffd'))
    return `${name} has bytes that aren't UTF-8. Save the file as UTF-8`;
  return undefined;
}
