import { parse } from 'dotenv';
import { distance } from 'fastest-levenshtein';
import { ALL_SETTINGS } from './all-settings.js';

const VARIABLES = ALL_SETTINGS.map(({ variable }) => variable);
/** A letter that is wrong, missing or swapped with its neighbour. */
const NEAR = 2;

/** Names that are nearly those of settings which are not set, and so were probably meant as them. */
export function nearMisses(environment: NodeJS.ProcessEnv): string[] {
  const unset = VARIABLES.filter((variable) => !environment[variable]);
  return Object.keys(environment)
    .filter((name) => !VARIABLES.includes(name))
    .flatMap((name) => {
      const meant = unset.find((variable) => distance(name.toUpperCase(), variable) <= NEAR);
      return meant ? `${name} is not a setting, and is ignored. Did you mean ${meant}?` : [];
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
    return meant && `this line is ignored. Write it as ${meant}=value`;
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
